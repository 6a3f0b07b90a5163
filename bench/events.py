"""Generates the event documents that the daily count runs on, as a mongodump file."""

from __future__ import annotations

import random
import struct
from collections.abc import Iterator
from pathlib import Path

SOURCES = 50
DAYS = 30
FIRST_DAY_MS = 1_709_251_200_000  # 2024-03-01, so that the month holds a change to summer time.
DAY_MS = 86_400_000
WORDS = ["alpha", "bravo", "delta", "gamma", "kappa", "lima", "omega", "sigma", "tango", "zulu"]


def text_element(name: str, text: str) -> bytes:
    return b"\x02" + name.encode() + b"\0" + struct.pack("<i", len(text) + 1) + text.encode() + b"\0"


def int_element(name: str, number: int) -> bytes:
    return b"\x10" + name.encode() + b"\0" + struct.pack("<i", number)


def other_fields(rng: random.Random, size: int) -> bytes:
    """About `size` bytes of fields that the job does not read: one for each 100 bytes."""
    count = max(1, size // 100)
    elements = b""
    for index in range(count):
        length = size // count - 14 + rng.randint(-8, 8)
        elements += text_element(f"Note{index:03}", " ".join(rng.choices(WORDS, k=length))[:length])
    return elements


def documents(count: int, size: int, seed: int) -> Iterator[bytes]:
    """Documents of about `size` bytes. Times and sources are in random order."""
    rng = random.Random(seed)
    names = [f"{rng.choice(WORDS)}{rng.choice(['', '-feed', '-gateway'])}-{i}" for i in range(SOURCES)]
    sources = [text_element("SourceName", name) for name in names]
    hosts = [text_element("Host", f"node{i}") for i in range(40)]
    others = [other_fields(rng, size - 100) for _ in range(1000)]
    for serial in range(count):
        body = b"".join(
            [
                b"\x07_id\0" + struct.pack(">IQ", FIRST_DAY_MS // 1000, serial),
                rng.choice(hosts),
                b"\x09RecordDate\0" + struct.pack("<q", FIRST_DAY_MS + rng.randrange(DAYS * DAY_MS)),
                rng.choice(sources),
                int_element("Bytes", rng.randrange(100_000)),
                rng.choice(others),
            ]
        )
        yield struct.pack("<i", len(body) + 5) + body + b"\0"


def write_dump(path: Path, count: int, size: int, seed: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(documents(count, size, seed))
