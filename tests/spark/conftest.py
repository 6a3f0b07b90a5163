import os
from pathlib import Path

import pytest
from spark_cluster import Cluster
from spark_support import SECRET, write_orders
from support import MPIG


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory):
    if "MPIG_SPARK" not in os.environ:
        pytest.skip("MPIG_SPARK does not name a conda prefix with pyspark")
    cluster = Cluster(Path(os.environ["MPIG_SPARK"]), tmp_path_factory.mktemp("spark"))
    try:
        settings = {
            "spark.hadoop.fs.s3a.secret.key": SECRET,
            "spark.executorEnv.UNUSED": f"mongodb://user:{SECRET}@127.0.0.1/",
            "spark.shuffle.readHostLocalDisk": "false",  # Else a dead worker's output can still be read.
        }
        cluster.start_worker()
        cluster.serve(MPIG, settings)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(running_cluster):
    """It has both its workers again, whatever an earlier test did."""
    running_cluster.start_workers()
    running_cluster.await_executors()
    return running_cluster


@pytest.fixture
def folder(tmp_path):
    write_orders(tmp_path)
    return tmp_path
