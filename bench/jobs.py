"""The jobs that are timed, each as a Pig script and as aggregation pipelines with the same answer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset import OUTPUT, Document

SCRIPTS = Path(__file__).parent / "jobs"
EPOCH = {"$date": {"$numberLong": "0"}}


@dataclass(frozen=True)
class Period:
    unit: str
    milliseconds: int
    pattern: str


DAY = Period("day", 86_400_000, "%Y-%m-%d")
HOUR = Period("hour", 3_600_000, "%Y-%m-%d %H")


@dataclass(frozen=True)
class Job:
    script: Path
    period: Period = DAY
    stores_period: bool = True
    sums_bytes: bool = False

    def projection(self) -> Document:
        return {"_id": 0, "SourceName": 1, "RecordDate": 1, **({"Bytes": 1} if self.sums_bytes else {})}

    def pipelines(self) -> dict[str, list[Document]]:
        """By the way that they find a document's period. Each formats it only once for a group."""
        length, pattern = self.period.milliseconds, self.period.pattern
        since_epoch = {"$subtract": ["$RecordDate", EPOCH]}
        keys_and_starts: dict[str, tuple[Any, Any]] = {
            "$floor": ({"$floor": {"$divide": [since_epoch, length]}}, {"$toDate": {"$multiply": ["$_id.p", length]}}),
            "$mod": ({"$subtract": ["$RecordDate", {"$mod": [since_epoch, length]}]}, "$_id.p"),
            "$dateTrunc": ({"$dateTrunc": {"date": "$RecordDate", "unit": self.period.unit}}, "$_id.p"),
        }
        pipelines = {
            name: self.pipeline(key, {"$dateToString": {"date": start, "format": pattern}})
            for name, (key, start) in keys_and_starts.items()
        }
        text = {"$dateToString": {"date": "$RecordDate", "format": pattern}}
        return {**pipelines, "$dateToString": self.pipeline(text, "$_id.p")}

    def pipeline(self, key: object, label: object) -> list[Document]:
        group: Document = {"_id": {"s": "$SourceName", "p": key}, "Total": {"$sum": 1}}
        result: Document = {"_id": 0, "SourceName": "$_id.s", "Total": 1}
        if self.stores_period:
            result["Period"] = label
        if self.sums_bytes:
            group["Bytes"], result["Bytes"] = {"$sum": "$Bytes"}, 1
        return [{"$group": group}, {"$project": result}, {"$out": OUTPUT}]


UNTYPED = Job(SCRIPTS / "untyped.pig", stores_period=False)
VARIANTS = [
    Job(SCRIPTS / "by_day.pig"),
    Job(SCRIPTS / "by_hour.pig", period=HOUR),
    Job(SCRIPTS / "with_sum.pig", sums_bytes=True),
]
