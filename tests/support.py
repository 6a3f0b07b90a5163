"""What the whole-program tests share: the program, ways to run it, and the means to start a server."""

import atexit
import collections
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MPIG = Path(os.environ.get("MPIG", ROOT / "build/mpig")).resolve()
IS_SANITIZED = MPIG.exists() and bool(re.search(rb"__[at]san_init", MPIG.read_bytes()))
TIME_LIMIT_S = 300
KEPT = ["PATH", "SASL_PATH"]
Result = collections.namedtuple("Result", "returncode stdout stderr")


def environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MPIG_")}
    return {**kept, "TZ": "UTC", **variables}


def bare_environment(home, **variables):
    """Has none of the caller's keys, proxies, endpoints and preferences."""
    kept = {name: value for name, value in os.environ.items() if name in KEPT or name.endswith("SAN_OPTIONS")}
    return {**kept, "HOME": str(home), "TMPDIR": str(home), "TZ": "UTC", **variables}


def start_mpig(*arguments, **options):
    """The options are Popen's. Output is captured as text, unless `encoding` is None."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "env": environment()}
    return subprocess.Popen([MPIG, *arguments], **defaults | options)


def finish(process, stdin=None):
    try:
        stdout, stderr = process.communicate(stdin, timeout=TIME_LIMIT_S)
    finally:
        process.kill()
    assert "Sanitizer" not in str(stderr), stderr
    return Result(process.returncode, stdout, stderr)


def run_mpig(*arguments, input=None, **options):
    return finish(start_mpig(*arguments, **{"stdin": subprocess.PIPE} | options), input)


def mpig_output(*arguments, **options):
    """The standard output of a run that must succeed."""
    result = run_mpig(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def generate(program, *arguments):
    """Runs one of the generators of data in bench/."""
    subprocess.run([sys.executable, ROOT / "bench" / program, *map(str, arguments)], check=True)


def write_files(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def tool(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


def free_port():
    """It stays bound, so that the system gives it to no other test. A server may still listen on it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    atexit.register(holder.close)
    return holder.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result
