"""Python 2's names for the parts of the standard library that moved or changed."""

from __future__ import annotations

import builtins
import functools
import importlib
import itertools
import re
import sys
import types

from .runtime import from_bytes, raw_bytes, translate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

# Where the contents of each module now are.
HOMES = {
    "ConfigParser": ["configparser"],
    "HTMLParser": ["html.parser"],
    "Queue": ["queue"],
    "StringIO": ["io"],
    "__builtin__": ["builtins"],
    "cPickle": ["pickle"],
    "cStringIO": ["io"],
    "collections": ["collections", "collections.abc"],
    "htmlentitydefs": ["html.entities"],
    "httplib": ["http.client"],
    "md5": ["hashlib"],
    "sets": [],
    "urllib": ["urllib", "urllib.parse", "urllib.request"],
    "urllib2": ["urllib.parse", "urllib.error", "urllib.request"],
    "urlparse": ["urllib.parse"],
}
LOWERCASE = "abcdefghijklmnopqrstuvwxyz"
STRING_METHODS = ("count", "find", "lower", "lstrip", "replace", "rfind", "rstrip", "split", "strip", "upper", "zfill")
# Where the flags come among each function's arguments.
FLAGS_AT = {"compile": 1, "match": 2, "search": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4, "subn": 4}


def ascii_by_default(name: str) -> Callable[..., Any]:
    """Without re.UNICODE, such classes as \\w matched only ASCII."""
    function, position = getattr(re, name), FLAGS_AT[name]
    ascii_only, unicode = int(re.ASCII), int(re.UNICODE)

    def call(pattern: Any, *arguments: Any, flags: int = 0, **options: Any) -> Any:
        if len(arguments) == position:
            flags, arguments = arguments[-1], arguments[:-1]
        if isinstance(pattern, str) and not int(flags) & unicode and not asks_for_unicode(pattern):
            flags = int(flags) | ascii_only
        return function(pattern, *arguments, flags=flags, **options)

    return call


def asks_for_unicode(pattern: str) -> bool:
    return pattern.startswith("(?") and re.match(r"\(\?[a-z]*u", pattern) is not None


def on_bytes(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        result = function(*map(raw_bytes, arguments))
        return from_bytes(result) if isinstance(result, bytes) else result

    return call


class Hash:
    """One of hashlib's, which takes text."""

    def __init__(self, name: str, data: object = b"") -> None:
        self.hash = importlib.import_module("hashlib").new(name, raw_bytes(data))
        self.update = on_bytes(self.hash.update)
        self.digest = on_bytes(self.hash.digest)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.hash, name)


def taking_text(module: str, *names: str) -> dict[str, object]:
    return {name: on_bytes(getattr(importlib.import_module(module), name)) for name in names}


CHANGES: dict[str, Callable[[], dict[str, object]]] = {
    "base64": lambda: taking_text("base64", "b64encode", "b64decode", "urlsafe_b64encode", "urlsafe_b64decode"),
    "binascii": lambda: taking_text("binascii", "hexlify", "unhexlify"),
    "hashlib": lambda: {
        "new": Hash,
        **{name: functools.partial(Hash, name) for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")},
    },
    "itertools": lambda: {"imap": map, "izip": zip, "ifilter": filter, "izip_longest": itertools.zip_longest},
    "md5": lambda: dict.fromkeys(("new", "md5"), functools.partial(Hash, "md5")),
    "re": lambda: {name: ascii_by_default(name) for name in FLAGS_AT},
    "sets": lambda: {"Set": set, "ImmutableSet": frozenset},
    "string": lambda: {
        "letters": LOWERCASE + LOWERCASE.upper(),
        "lowercase": LOWERCASE,
        "uppercase": LOWERCASE.upper(),
        "maketrans": str.maketrans,
        "translate": translate,
        "atoi": int,
        "atof": float,
        "join": lambda words, separator=" ": separator.join(words),
        **{name: getattr(str, name) for name in STRING_METHODS},
    },
    "sys": lambda: {"maxint": sys.maxsize, "setdefaultencoding": lambda encoding: None},
}


class OldModule(types.ModuleType):
    """Has the changed names itself, and passes all else to the modules of today."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        vars(self).update(CHANGES[name]() if name in CHANGES else {}, __homes__=HOMES.get(name, [name]))

    def __getattr__(self, name: str) -> Any:
        homes = map(importlib.import_module, self.__homes__)
        if name == "__all__":
            return [key for home in (self, *homes) for key in vars(home) if not key.startswith("_")]
        for home in homes:
            if hasattr(home, name):
                value = getattr(home, name)
                if self.__name__ != "sys":  # Whose attributes change.
                    vars(self)[name] = value
                return value
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        vars(self).pop(name, None)
        setattr(importlib.import_module(self.__homes__[0]), name, value)


old_module = functools.lru_cache(maxsize=None)(OldModule)


def import_old(
    name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
) -> types.ModuleType:
    if level <= 0 and (name in HOMES or name in CHANGES):
        return old_module(name)
    return builtins.__import__(name, globals, locals, fromlist, max(level, 0))
