"""Answers mpig's requests about one file of functions. interpreter.h describes the messages.

All but mpig_python2 also runs under Python 2.7, so types are in comments.
"""

import fcntl
import io
import itertools
import signal
import struct
import sys

import mpig_failures
import mpig_values
from mpig_script import Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator, Sequence

REQUESTS, REPLIES = 3, 4
HEADER = struct.Struct("<Q")
SECONDS_TO_EXIT = 5
OLDEST_PYTHON_3 = (3, 8)  # The first whose Pickler has reducer_override.

if sys.version_info >= (3,):  # noqa: SIM108
    lazy_map = map
else:
    lazy_map = itertools.imap


def results_of(function, width, values):
    # type: (Callable[..., object], int, Sequence[Any]) -> Iterator[object]
    if width == 0:
        return itertools.starmap(function, values)
    return lazy_map(function, *[iter(values)] * width)


class Worker:
    """Each request is a method, which writes its results. Only `open` may come first."""

    def __init__(self):
        # type: () -> None
        self.output = io.BytesIO()
        self.write = mpig_values.writer(self.output)
        self.done = None  # type: list[object] | None  # An item for each row, while a function is called.

    def open(self, path, source, engine, is_only_checked):
        # type: (bytes, bytes, str, bool) -> None
        mpig_values.choose_makers(engine)
        self.source = source
        self.script = Script(path, source, engine)
        for name in self.script.function_names(may_run=not is_only_checked):
            self.write(name)

    def imports(self):
        # type: () -> None
        from mpig_imports import needed_paths

        for path in needed_paths(self.source):
            self.write(path)

    def schema(self, name, *fields):
        # type: (str, *Any) -> None
        self.write(self.script.schema(name, fields))

    def call(self, name, is_scalar, width, values):
        # type: (str, bool, int, Sequence[Any]) -> None
        results = results_of(self.script.function(name), width, values)
        done = []  # type: list[object]
        self.done = done
        # A list or dict is written before the next call, which might change it.
        done.extend(results if is_scalar else lazy_map(self.write, results))
        if len(done) * max(width, 1) < len(values):
            raise StopIteration  # The function raised it, and `extend` took that for the end.
        if is_scalar:
            self.write_together(done)

    def write_together(self, results):
        # type: (list[object]) -> None
        self.done = None
        try:
            self.write(tuple(results))
        except Exception:
            self.done = []
            self.done.extend(lazy_map(mpig_values.writer(io.BytesIO()), results))  # To find the row.
            self.done = None
            raise

    def answer(self, request):
        # type: (bytes) -> bytes
        self.output.seek(0)
        self.output.truncate()
        self.done = None
        try:
            self.write(None)
            message = mpig_values.read(request)
            getattr(self, message[0])(*message[1:])
        except BaseException:
            self.output = io.BytesIO()
            self.write = mpig_values.writer(self.output)
            self.write((-1 if self.done is None else len(self.done),) + mpig_failures.describe())
        return self.output.getvalue()


def main():
    # type: () -> None
    if (3,) <= sys.version_info[:2] < OLDEST_PYTHON_3:
        sys.exit("mpig needs Python 2.7, or %d.%d or later" % OLDEST_PYTHON_3)
    for descriptor in (REQUESTS, REPLIES):
        fcntl.fcntl(descriptor, fcntl.F_SETFD, fcntl.FD_CLOEXEC)
    sys.stdout = sys.stderr
    worker = Worker()
    with io.open(REQUESTS, "rb") as requests, io.open(REPLIES, "wb") as replies:
        for header in iter(lambda: requests.read(HEADER.size), b""):
            reply = worker.answer(requests.read(HEADER.unpack(header)[0]))
            sys.stderr.flush()
            replies.write(HEADER.pack(len(reply)) + reply)
            replies.flush()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(SECONDS_TO_EXIT)  # A thread that the file left running must not hold mpig up.


main()
