"""Pig's values as Python's, and back. pickle.c and unpickle.c are the other half."""

import datetime
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    import io
    from typing import Any, Callable

EPOCH = datetime.datetime(1970, 1, 1)
PLAIN_TYPES = (bytes, float, int, tuple, dict)  # type: Any


def milliseconds(duration):
    # type: (datetime.timedelta) -> int
    return (duration.days * 86400 + duration.seconds) * 1000 + duration.microseconds // 1000


def wall_time(moment):
    # type: (datetime.datetime) -> int
    return milliseconds(moment.replace(tzinfo=None) - EPOCH)


def stand_in(value):
    # type: (Any) -> tuple[object, ...]
    """For an object that pickle has no opcode for: (a plainer one,), or (a Pig type, its parts...)."""
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        return "datetime", wall_time(value), None if offset is None else milliseconds(offset)
    if isinstance(value, datetime.date):
        return "datetime", wall_time(datetime.datetime(value.year, value.month, value.day)), None
    if isinstance(value, (bytearray, memoryview)):
        return "bytearray", bytes(bytearray(value))
    if isinstance(value, text):
        return (value.encode("utf-8").decode("utf-8"),)
    if getattr(value, "typecode", None) in ("b", "B"):
        return "bytearray", bytes(bytearray(byte & 0xFF for byte in value))
    for plain in PLAIN_TYPES:
        if isinstance(value, plain):
            return (plain(value),)
    if "decimal" in sys.modules and isinstance(value, sys.modules["decimal"].Decimal):
        return ("bigdecimal", str(value)) if value.is_finite() else (float(value),)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return (value.tolist(),)
    if hasattr(value, "__iter__") and not isinstance(value, type):
        return (dict(value) if hasattr(value, "keys") else list(value),)
    raise TypeError("it returned an object of type %s, which is no Pig value" % type(value).__name__)


if sys.version_info >= (3,):
    # Not by way of `pickle`, which takes longer to import than the rest of the worker.
    from _pickle import Pickler, loads

    text = str
    fixed_zone = datetime.timezone

    class ValuePickler(Pickler):
        def reducer_override(self, value):
            # type: (object) -> Any
            # Pickle itself names these to write a set, a bytearray or a stand-in.
            if value is tuple or value is set or value is frozenset or value is bytearray:
                return NotImplemented
            return tuple, stand_in(value)

    def new_pickler(output):
        # type: (io.BytesIO) -> Pickler
        return ValuePickler(output, 3)

    def read(message):
        # type: (bytes) -> Any
        return loads(message, encoding="bytes")

else:
    from cPickle import Pickler
    from cPickle import loads as read  # noqa: F401

    text = unicode  # noqa: F821

    class fixed_zone(datetime.tzinfo):
        def __init__(self, offset=None):
            self.offset = offset

        def utcoffset(self, moment):
            return self.offset

        def dst(self, moment):
            return datetime.timedelta(0)

        def tzname(self, moment):
            return None

    def new_pickler(output):
        pickler = Pickler(output, 2)
        pickler.inst_persistent_id = stand_in
        return pickler


def writer(output):
    # type: (io.BytesIO) -> Callable[[object], None]
    pickler = new_pickler(output)
    pickler.fast = True  # With no memo, every value is written out in full.
    return pickler.dump


class Bytes(bytearray):
    """Serves for streaming_python's bytearray and for Jython's array of bytes."""

    def tostring(self):
        # type: () -> str
        return str(self)

    if sys.version_info >= (3,):

        def __str__(self):
            # type: () -> str
            if self.isascii():
                return self.decode()
            from mpig_python2.runtime import from_bytes

            return from_bytes(bytes(self))


class JodaDateTime(datetime.datetime):
    """Jython is given Java's object, so this has its common getters too."""

    def getMillis(self):
        # type: () -> int
        return wall_time(self) - milliseconds(self.utcoffset() or datetime.timedelta(0))

    def toString(self):
        # type: () -> str
        written = self.replace(microsecond=0).isoformat().replace("+00:00", "Z")
        return "%s.%03d%s" % (written[:19], self.microsecond // 1000, written[19:])

    __str__ = toString

    def __getattr__(self, name):
        # type: (str) -> Callable[[], int]
        parts = {
            "getYear": self.year,
            "getMonthOfYear": self.month,
            "getDayOfMonth": self.day,
            "getDayOfWeek": self.isoweekday(),
            "getHourOfDay": self.hour,
            "getMinuteOfHour": self.minute,
            "getSecondOfMinute": self.second,
            "getMillisOfSecond": self.microsecond // 1000,
        }
        if name not in parts:
            raise AttributeError("a datetime has no attribute %r" % name)
        return lambda: parts[name]


def datetime_maker(kind):
    # type: (type[datetime.datetime]) -> Callable[[int, int], datetime.datetime]
    zones = {}  # type: dict[int, datetime.tzinfo]

    def make(instant, offset):
        # type: (int, int) -> datetime.datetime
        if offset not in zones:
            zones[offset] = fixed_zone(datetime.timedelta(milliseconds=offset))
        at = EPOCH + datetime.timedelta(0, 0, 0, instant + offset)
        return kind(at.year, at.month, at.day, at.hour, at.minute, at.second, at.microsecond, zones[offset])

    return make


def make_decimal(digits):
    # type: (str) -> object
    import decimal

    return decimal.Decimal(digits)


# What requests call to make the types that pickle lacks.
makers = sys.modules["mpig_makers"] = types.ModuleType("mpig_makers")
vars(makers).update(
    bytearray=bytes, biginteger=int, bigdecimal=make_decimal, datetime=datetime_maker(datetime.datetime)
)


def choose_makers(engine):
    # type: (str) -> None
    if engine == "jython":
        vars(makers).update(bytearray=Bytes, datetime=datetime_maker(JodaDateTime))
    elif engine == "streaming_python":
        vars(makers).update(bytearray=Bytes, bigdecimal=float)
