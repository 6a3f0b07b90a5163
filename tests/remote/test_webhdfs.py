"""webhdfs:// locations. No server is packaged, so these use a mock, which Hadoop's own client can check."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest
from remote_support import COPY, COUNT, Mpig, WebHdfs, numbered_lines
from support import write_files

FILES = {
    "logs/_SUCCESS": b"",
    "logs/day=1/a b+c&é": b"1\n",
    "logs/day=2/part.gz": gzip.compress(b"2\n"),
    "logs/day=3/empty": b"",
    "logs/day=3/part": b"3\n",
    "logs/day=4/part": b"4\n",
}


@pytest.fixture
def hdfs(tmp_path):
    write_files(tmp_path / "hdfs", FILES)
    with WebHdfs(tmp_path / "hdfs") as server:
        yield server


@pytest.fixture
def mpig(tmp_path, hdfs):
    return Mpig(tmp_path, hdfs.url)


@pytest.mark.parametrize("has_pages", [True, False])
def test_folders_and_globs(mpig, hdfs, has_pages):
    hdfs.has_pages = has_pages
    assert mpig(COPY.format(f"{hdfs.location}/logs/,{hdfs.location}/l*/day={{4,3}}/p*", "-")) == b"1\n2\n3\n4\n3\n4\n"


def test_hdfs_is_remapped_and_folders_are_skipped(mpig, hdfs):
    mpig.variables["HADOOP_USER_NAME"] = "ann"
    script = "a = LOAD 'hdfs://nn:8020/logs' AS (n:int); b = FILTER a BY day == 3; DUMP b;"
    assert mpig(script, "--remap", f"hdfs://nn:8020={hdfs.location}") == b"(3,3)\n"
    assert not [request for request in hdfs.requests if "day=2" in request.file or "day=4" in request.file]
    assert {request.query["user.name"] for request in hdfs.requests} == {"ann"}


def test_a_large_file_comes_in_ranges(mpig, hdfs):
    large = numbered_lines(6 << 20)
    write_files(hdfs.root, {"large": large})
    assert mpig(COPY.format(f"{hdfs.location}/large", "-")) == large
    assert len({request.query["offset"] for request in hdfs.requests if request.query["op"] == "OPEN"}) == 3


def test_a_file_that_changes_midway_is_an_error(mpig, hdfs):
    hdfs.fail_next(
        1, lambda _: os.utime(hdfs.root / "logs/day=4/part", (1, 1)), lambda request: "offset" in request.query
    )
    assert "changed while it was being read" in mpig.fails(COUNT.format(f"{hdfs.location}/logs/day=4"))


def test_the_servers_reason_is_given(mpig, hdfs):
    assert "does not exist" in mpig.fails(COUNT.format(f"{hdfs.location}/absent"))
    denial = (403, "org.apache.hadoop.security.AccessControlException", "Permission denied: user=ann")
    hdfs.interfere = lambda request: request.file.endswith("day=2") and hdfs.send_exception(request, *denial)
    assert "Permission denied: user=ann" in mpig.fails(COUNT.format(f"{hdfs.location}/logs"))


def test_a_name_node_that_is_starting_is_asked_again(mpig, hdfs):
    hdfs.fail_next(
        2, lambda request: hdfs.send_exception(request, 403, "org.apache.hadoop.ipc.RetriableException", "wait")
    )
    assert mpig(COUNT.format(f"{hdfs.location}/logs")) == b"(4)\n"


if HADOOP := os.environ.get("MPIG_HADOOP"):  # Set by scripts/test --hadoop.

    def test_hadoops_own_client_accepts_the_mock(tmp_path, hdfs):
        def fs(*arguments):
            command = [f"{HADOOP}/bin/java", "-cp", f"{tmp_path}:{jars}/*", "org.apache.hadoop.fs.FsShell", *arguments]
            variables = {"LC_ALL": "C.UTF-8", "HOME": str(tmp_path)}
            return subprocess.run(command, env=variables, capture_output=True, timeout=60, check=False)

        (tmp_path / "core-site.xml").write_text("<configuration/>")
        jars = next(Path(HADOOP).glob("lib/python3*/site-packages/pyspark/jars"))
        listed = fs("-ls", "-R", f"{hdfs.location}/logs")
        assert all(f"{hdfs.location}/{name}\n" in listed.stdout.decode() for name in FILES), listed.stderr
        assert fs("-text", f"{hdfs.location}/logs/day*/*").stdout == b"1\n2\n3\n4\n"
        assert b"No such file" in fs("-cat", f"{hdfs.location}/absent").stderr
        assert {request.query["op"] for request in hdfs.requests} >= {"LISTSTATUS_BATCH", "GETFILESTATUS", "OPEN"}


def test_splits(mpig, hdfs):
    lines = numbered_lines(4096)
    write_files(hdfs.root, {"logs/day=5/part": lines})
    assert mpig.read_in_splits(f"{hdfs.location}/logs", 1024) == (b"1\n2\n3\n4\n" + lines, 5)
