"""Runs scripts as tasks with no Spark, through the program that hand_driver.c describes."""

import contextlib
import re
import subprocess
import tempfile
from pathlib import Path

from support import MPIG, Result, environment, finish

HAND_DRIVER = MPIG.with_name("hand-driver")
COUNT_LINE = re.compile(r"^(\d+) tasks\n", re.MULTILINE)


def start(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([HAND_DRIVER, *arguments], **pipes | {"encoding": "utf-8", "env": environment()} | options)


def run_divided(script, *arguments, **options):
    """The result, less the lines that count tasks, and the numbers in those."""
    code, stdout, stderr = finish(start(*arguments, "-e", script, **options))
    return Result(code, stdout, COUNT_LINE.sub("", stderr)), [int(count) for count in COUNT_LINE.findall(stderr)]


def divided_output(script, *arguments, **options):
    result, counts = run_divided(script, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout, counts


def split_size(size):
    return f"SET pig.maxCombinedSplitSize {size};"


class Job:
    """A segment whose driver waits, while the test makes attempts at its tasks in other processes."""

    def __init__(self, folder, script, arguments, options):
        self.folder, self.attempt_count = folder, 0
        variables = {**options.pop("env", environment()), "TASKS": str(folder)}
        self.driver = start(*arguments, "-e", script, env=variables, **options)
        self.worker_variables = {"PATH": variables["PATH"], "TMPDIR": str(folder), "TZ": "Asia/Tokyo"}
        self.await_tasks()

    def await_tasks(self):
        lines = iter(self.driver.stderr.readline, "")
        self.tasks = range(int(next(filter(None, map(COUNT_LINE.match, lines)))[1]))

    def start_attempt(self, task):
        self.attempt_count += 1
        receipts = self.folder / f"receipts-{self.attempt_count}"
        return start("--task", self.folder / str(task), receipts, cwd="/", env=self.worker_variables), receipts

    def attempt(self, task):
        worker, receipts = self.start_attempt(task)
        result = finish(worker)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        return receipts

    def failing_attempt(self, task):
        result = finish(self.start_attempt(task)[0])
        assert result.returncode == 2
        return result.stderr

    def attempt_all(self):
        return [self.attempt(task) for task in self.tasks]

    def take(self, receipts):
        print(*receipts, file=self.driver.stdin, flush=True)

    def end(self, receipts=None):
        """With no receipts, the job fails."""
        if receipts is not None:
            self.take(receipts)
        return finish(self.driver)

    def commit(self, receipts):
        result = self.end(receipts)
        assert result.returncode == 0, result.stderr
        return result.stdout


@contextlib.contextmanager
def waiting_job(script, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), script, arguments, options)
        try:
            yield job
        finally:
            job.driver.kill()
            job.driver.wait()


@contextlib.contextmanager
def hidden(folder):
    """As on a worker that does not have this folder."""
    away = folder.rename(folder.with_name(folder.name + "-away"))
    try:
        yield
    finally:
        away.rename(folder)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
