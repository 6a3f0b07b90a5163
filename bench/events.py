"""Generates the event documents that the daily count runs on, as a mongodump file."""

from __future__ import annotations

import argparse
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


def documents(count: int, size: int, seed: int, source_count: int, days: int, is_log: bool) -> Iterator[bytes]:
    """Documents of about `size` bytes. Sources are in random order, and so are times unless it `is_log`."""
    rng = random.Random(seed)
    names = [f"{rng.choice(WORDS)}{rng.choice(['', '-feed', '-gateway'])}-{i}" for i in range(source_count)]
    sources = [text_element("SourceName", name) for name in names]
    hosts = [text_element("Host", f"node{i}") for i in range(40)]
    others = [other_fields(rng, size - 100) for _ in range(1000)]
    for serial in range(count):
        time = serial * days * DAY_MS // count if is_log else None
        body = b"".join(
            [
                b"\x07_id\0" + struct.pack(">IQ", FIRST_DAY_MS // 1000, serial),
                rng.choice(hosts),
                b"\x09RecordDate\0"
                + struct.pack("<q", FIRST_DAY_MS + (rng.randrange(days * DAY_MS) if time is None else time)),
                rng.choice(sources),
                int_element("Bytes", rng.randrange(100_000)),
                rng.choice(others),
            ]
        )
        yield struct.pack("<i", len(body) + 5) + body + b"\0"


def write_dump(
    path: Path, count: int, size: int, seed: int, source_count: int = SOURCES, days: int = DAYS, is_log: bool = False
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(documents(count, size, seed, source_count, days, is_log))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the .bson file to write")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--size", type=int, default=130, help="of a document, in bytes; at least 130")
    parser.add_argument("--sources", type=int, default=SOURCES)
    parser.add_argument("--days", type=int, default=DAYS)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    write_dump(options.path, options.count, options.size, options.seed, options.sources, options.days)


if __name__ == "__main__":
    main()
