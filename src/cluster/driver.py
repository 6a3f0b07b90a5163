"""The Spark application behind `mpig -x spark`. It knows nothing of plans or rows.

mpig connects to a Unix socket, once to start the application and once for each job. A job asks for
one stage after another. Each stage is a Spark map stage whose tasks run `mpig --task`, and put the
blocks that it prints into the buckets of a shuffle. channel.h lists the messages.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
import os
import queue
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

from pyspark import RDD, AccumulatorParam, SparkConf, SparkContext
from pyspark.serializers import NoOpSerializer

JavaObject = Any
Message = list[bytes]
Piece = tuple[int, int, int]  # A stage, the first of some buckets of its shuffle, and their number.

LENGTH = "<Q"
BLOCK_HEAD = "<qQ"  # Its bucket, or REPORT_BUCKET, and its length.
SHUFFLE_KEY = ">q"
REPORT_BUCKET = -1
MEGABYTE = 1 << 20
TASK_MEMORY = 512 * MEGABYTE
BESIDE_TASK = 128 * MEGABYTE  # For its Python worker.
PATIENCE_S = 20
CANCELLING_S = 0.01
ENCRYPTIONS = ["network.crypto", "io.encryption", "ssl.rpc"]
URI_WITH_PASSWORD = r"://[^/\s]*:\S*@"


def write_fields(file: IO[bytes], fields: Iterable[bytes]) -> None:
    for field in fields:
        file.write(struct.pack(LENGTH, len(field)))
        file.write(field)


class Peer:
    """One connection from mpig. Any thread may send."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.reader = connection.makefile("rb")
        self.writer = connection.makefile("wb")
        self.lock = threading.Lock()

    def receive(self) -> Message:
        """Empty once mpig has hung up."""
        try:
            return [self.reader.read(self.receive_length()) for _ in range(self.receive_length())]
        except (struct.error, OSError):
            return []

    def receive_length(self) -> int:
        return int(struct.unpack(LENGTH, self.reader.read(struct.calcsize(LENGTH)))[0])

    def send(self, *fields: bytes) -> None:
        with self.lock, contextlib.suppress(OSError, ValueError):
            self.writer.write(struct.pack(LENGTH, len(fields)))
            write_fields(self.writer, fields)
            self.writer.flush()

    def close(self) -> None:
        with self.lock:
            for end in self.writer, self.reader, self.connection:
                with contextlib.suppress(OSError):
                    end.close()


# On the workers.


class Program(NamedTuple):
    paths: list[str]  # The first that exists is run.
    version: str
    memory: int

    def find(self) -> str | None:
        return next(filter(None, map(shutil.which, self.paths)), None)

    def fault(self) -> str | None:
        """Why this worker can run no task at all."""
        worker, path = f"the Spark worker {socket.gethostname()}", self.find()
        if not path:
            return f"{worker} has no mpig; it looked for " + " and ".join(f'"{path}"' for path in self.paths)
        try:
            told = subprocess.run([path, "--version"], capture_output=True, text=True, errors="replace", check=False)
        except OSError as error:
            return f'{worker} cannot run "{path}": {error.strerror}'
        if told.returncode:
            return f'{worker} cannot run "{path}": {told.stderr.strip()}'
        if told.stdout.split() != ["mpig", self.version]:
            return f'{worker} has {told.stdout.strip()} in "{path}", but this is mpig {self.version}'
        return None


def scratch_folder() -> str:
    return os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or tempfile.gettempdir()


def read_blocks(output: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while len(head := output.read(struct.calcsize(BLOCK_HEAD))) == struct.calcsize(BLOCK_HEAD):
        bucket, length = struct.unpack(BLOCK_HEAD, head)
        if len(block := output.read(length)) == length:
            yield bucket, block


def run_mpig(program: Program, fields: Iterable[bytes], outcome: Message) -> Iterator[bytes]:
    """Gives shuffle keys and blocks in turn. An exception has Spark try again."""
    if not gc.get_freeze_count():
        gc.freeze()  # PySpark collects after every task, which with all its modules outlasts a small one.
    path, report, status = program.find(), None, None
    with tempfile.TemporaryFile(dir=scratch_folder()) as inbox:
        write_fields(inbox, fields)
        inbox.flush()
        try:
            process = subprocess.Popen([path or "", "--task", program.version], stdin=inbox, stdout=subprocess.PIPE)
        except OSError:
            process = None
    if process:
        try:
            assert process.stdout
            for bucket, block in read_blocks(process.stdout):
                if bucket == REPORT_BUCKET:
                    report = block
                else:
                    yield struct.pack(SHUFFLE_KEY, bucket)
                    yield block
            status = process.wait()
        finally:
            process.kill()
            process.communicate()
    if report and status == 0:
        outcome += b"report", report
    elif report and status == os.EX_TEMPFAIL:
        raise RuntimeError(f"mpig reports {report.hex()}")
    elif fault := program.fault():
        outcome += b"unfit", fault.encode()
    else:
        ending = f"was killed by signal {-status}" if status and status < 0 else f"exited with code {status}"
        raise RuntimeError(f"a task's mpig on {socket.gethostname()} {ending}")


class Extending(AccumulatorParam):  # type: ignore[misc]
    def zero(self, value: object) -> list[object]:
        return []

    def addInPlace(self, into: Any, more: list[object]) -> Any:
        into.extend(more)
        return into


# In the driver.


class Mailroom:
    """The value of the accumulator that tasks report to. It hands each report on as it comes."""

    def __init__(self) -> None:
        self.peers: dict[int, Peer] = {}

    def extend(self, letters: list[tuple[int, Message]]) -> None:
        for job, message in letters:
            if peer := self.peers.get(job):
                peer.send(*message)


class Application:
    def __init__(self, memory: int, secret_settings: Message) -> None:
        SparkContext._ensure_initialized()
        conf = SparkConf()
        conf.setAll(setting.decode().split("=", 1) for setting in secret_settings)
        self.memory = self.share_memory(conf, memory)
        # Without preferred locations, coalesce joins neighbouring buckets, which keeps their order.
        conf.set("spark.shuffle.reduceLocality.enabled", "false")
        redacted = conf.get("spark.redaction.regex", "(?i)secret|password|token|access[.]?key")
        conf.set("spark.redaction.regex", f"{redacted}|{URI_WITH_PASSWORD}")
        # As spark.c does for this JVM. Ciphers are quick only with the optimising compiler.
        if not any(conf.get(f"spark.{kind}.enabled", "").lower() == "true" for kind in ENCRYPTIONS):
            key = "spark.executor.extraJavaOptions"
            conf.set(key, f"-XX:TieredStopAtLevel=1 {conf.get(key, '')}")
        conf.setIfMissing("spark.ui.showConsoleProgress", "false")
        self.context = SparkContext(conf=conf)
        self.mailroom = Mailroom()
        self.reports = self.context.accumulator(self.mailroom, Extending())
        self.lock = threading.Lock()  # PySpark notes the broadcasts of a function in one place.

    @staticmethod
    def share_memory(conf: SparkConf, memory: int) -> int:
        """Tasks live outside the executor's heap, so each of these two follows from the other."""
        key = "spark.executor.memoryOverhead"
        slots = max(int(conf.get("spark.executor.cores", "1")) // int(conf.get("spark.task.cpus", "1")), 1)
        heap = int(conf._jconf.getSizeAsMb("spark.executor.memory", "1g"))
        beside_heap = max(384, heap // 10) * MEGABYTE  # What Spark itself would allow the JVM.
        if not conf.contains(key):
            memory = memory or TASK_MEMORY
            conf.set(key, f"{(beside_heap + slots * (memory + BESIDE_TASK)) // MEGABYTE}m")
        overhead = int(conf._jconf.getSizeAsMb(key)) * MEGABYTE
        return memory or max((overhead - beside_heap) // slots - BESIDE_TASK, 32 * MEGABYTE)


def reply_to_failure(error: Exception) -> Message:
    cause = getattr(error, "java_exception", None)
    while cause is not None and "awaitResult" in str(cause.getMessage()):
        cause = cause.getCause()
    text = str(error if cause is None else cause.getMessage() or cause.toString())
    if report := re.search(r"mpig reports ([0-9a-f]+)", text):
        return [b"gave up", bytes.fromhex(report[1])]
    in_python = re.search(r"Traceback .*\n(?: .*\n)+[\w.]+: (.*)", text)
    return [b"failed", (in_python[1] if in_python else text.partition("\n\tat ")[0].strip()).encode()]


class Job:
    """The stages of one connection. They last until it is closed."""

    def __init__(self, application: Application, number: int, peer: Peer) -> None:
        self.application, self.context, self.number, self.peer = application, application.context, number, peer
        self.spark = self.context._jvm.org.apache.spark
        self.group = f"mpig-{number}"
        self.shuffles: list[JavaObject] = []
        self.broadcasts: dict[str, Any] = {}
        self.requests: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def serve(self) -> None:
        """This thread only listens, so that it can cancel what the other is doing."""
        self.application.mailroom.peers[self.number] = self.peer
        answerer = threading.Thread(target=self.answer, daemon=True)
        answerer.start()
        while request := self.peer.receive():
            self.requests.put(request)
        self.requests.put([])
        del self.application.mailroom.peers[self.number]
        try:
            answerer.join(CANCELLING_S)
            while answerer.is_alive():  # It may not have submitted its stage yet.
                self.context.cancelJobGroup(self.group)
                answerer.join(CANCELLING_S)
        finally:
            self.peer.close()
        for shuffle in self.shuffles:
            shuffle.rdd().cleanShuffleDependencies(False)
        for broadcast in self.broadcasts.values():
            broadcast.destroy()

    def answer(self) -> None:
        answers: dict[bytes, Any] = {b"job": self.begin, b"stage": self.run_stage, b"fetch": self.fetch}
        while request := self.requests.get():
            try:
                answers[request[0]](*request[1:])
                self.peer.send(b"done", b"%d" % self.context.defaultParallelism)
            except Exception as error:
                self.peer.send(*reply_to_failure(error))
                if self.context._jsc.sc().isStopped():  # As when its master ends it. mpig can then start another.
                    os._exit(1)

    def begin(self, recording: bytes, version: bytes, memory: bytes, *paths: bytes) -> None:
        self.context.setJobGroup(self.group, "mpig", interruptOnCancel=True)
        self.program = Program(list(map(os.fsdecode, paths)), version.decode(), int(memory) or self.application.memory)
        self.recording = recording

    def buckets(self, pairs: JavaObject, first: int, count: int) -> JavaObject:
        wanted = self.context._jvm.scala.runtime.RichInt(first).until(first + count).toSet()
        return pairs.wrapRDD(self.spark.rdd.PartitionPruningRDD.create(pairs.rdd(), wanted))

    def chain(self, pieces: list[Piece]) -> JavaObject:
        """The buckets of one piece after those of another."""
        joined, *others = (self.buckets(self.shuffles[stage], first, count) for stage, first, count in pieces)
        for other in others:
            joined = joined.union(other)
        return joined

    def zip(self, pieces: list[Piece]) -> JavaObject:
        """Partition n has the nth bucket of every piece."""
        joined, *others = shuffles = [self.shuffles[stage] for stage, _, _ in pieces]
        _, first, count = pieces[0]
        if len({(piece[1], shuffle.getNumPartitions()) for piece, shuffle in zip(pieces, shuffles)}) > 1:
            # Spark lines up only equal shuffles. A piece starts at a multiple of its size, so this works.
            return self.chain(pieces).partitionBy(self.spark.HashPartitioner(count))
        for other in others:
            joined = joined.union(other)
        return self.buckets(joined, first, count)

    def blocks(self, pieces: list[Piece], partitions: int = 1, is_zipped: bool = False) -> RDD[bytes]:
        if not pieces:
            nothing = self.context._jsc.parallelize(self.context._jvm.java.util.ArrayList(), partitions)
            return RDD(nothing, self.context, NoOpSerializer())
        distinct = list(dict.fromkeys(map(tuple, pieces)))
        pairs = (self.zip if is_zipped else self.chain)(distinct)  # type: ignore[arg-type]
        return RDD(pairs.values().coalesce(partitions), self.context, NoOpSerializer())

    def broadcast(self, pieces: list[Piece]) -> Any:
        if repr(pieces) not in self.broadcasts:
            self.broadcasts[repr(pieces)] = self.context.broadcast(self.blocks(pieces).collect())
        return self.broadcasts[repr(pieces)]

    def run_stage(self, title: bytes, layout_text: bytes, description: bytes, *splits: bytes) -> None:
        layout = json.loads(layout_text)
        self.context.setJobDescription(title.decode(errors="replace"))
        broadcasts = [self.broadcast(pieces) for pieces in layout["broadcasts"]]
        job, stage, program, recording = self.number, len(self.shuffles), self.program, self.recording
        reports = self.application.reports

        def run_task(index: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
            opening = [recording, description, b"%d" % index, splits[index] if splits else b""]
            opening += b"%d" % program.memory, os.fsencode(scratch_folder())
            outcome: Message = []
            yield from run_mpig(program, itertools.chain(opening, *(b.value for b in broadcasts), blocks), outcome)
            reports.add([(job, [*outcome, b"%d" % stage, b"%d" % index])])

        # As RDD.partitionBy does, but nothing is pickled.
        tasks = self.blocks(layout["inputs"], layout["tasks"], layout["is_zipped"]).mapPartitionsWithIndex(run_task)
        tasks._bypass_serializer = True
        with self.application.lock:
            pairs = self.spark.api.python.PairwiseRDD(tasks._jrdd.rdd()).asJavaPairRDD()
        shuffle = pairs.partitionBy(self.spark.HashPartitioner(layout["buckets"]))
        self.shuffles.append(shuffle)
        reminder = threading.Timer(PATIENCE_S, self.tell_if_stalled)
        reminder.start()
        try:
            self.context._jsc.sc().submitMapStage(shuffle.rdd().dependencies().head()).get()
        finally:
            reminder.cancel()

    def tell_if_stalled(self) -> None:
        is_alone = len(self.context._jsc.sc().statusTracker().getExecutorInfos()) == 1  # The driver is listed too.
        if is_alone and not self.context._jsc.isLocal():
            self.peer.send(b"stalled")

    def fetch(self, layout_text: bytes) -> None:
        """In slices, since each must fit in the driver's heap."""
        layout = json.loads(layout_text)
        blocks = self.blocks(layout["inputs"])
        if layout["slices"] > 1:
            blocks = RDD(blocks._jrdd.repartition(layout["slices"]), self.context, NoOpSerializer())
        for block in blocks.toLocalIterator() if layout["slices"] > 1 else blocks.collect():
            self.peer.send(b"block", block)


def accept_jobs(listener: socket.socket, application: Application) -> None:
    for number in itertools.count():
        job = Job(application, number, Peer(listener.accept()[0]))
        threading.Thread(target=job.serve, daemon=True).start()


def main(path: str) -> None:
    folder = os.open(os.path.dirname(path), os.O_PATH)  # A socket's whole path may be too long.
    with socket.socket(socket.AF_UNIX) as listener:
        os.fchmod(listener.fileno(), 0o600)
        listener.bind(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
        listener.listen()
        owner = Peer(listener.accept()[0])
        _, memory, *secret_settings = owner.receive()
        try:
            application = Application(int(memory), secret_settings)
        except Exception as error:
            owner.send(*reply_to_failure(error))
            raise
        owner.send(b"done", b"0")
        threading.Thread(target=accept_jobs, args=(listener, application), daemon=True).start()
        owner.receive()
        application.context.stop()


if __name__ == "__main__":
    main(sys.argv[1])
