"""The secondary index of examples/index_clicks.pig and find_clicks.pig, on disk and over HTTP."""

import os
import random

import pytest
from mongo_support import Run
from remote_support import WebServer
from support import ROOT, write_files

PLACES = ["Austin\tTexas\tUS", "Paris\tTexas\tUS", "Paris\t\tFR", "Zürich\tZH\tCH"] + ["Tokyo\t\tJP"] * 2000
DAY = "year=2012/month=3/day={}/clicks.tsv"


def clicks_of(day):
    rng = random.Random(day)
    places = [*PLACES[:4], *rng.choices(PLACES, k=10_000), *PLACES[:4]]
    return [
        f"2012-03-{day}T{i:06}\tu{rng.randrange(99)}\t/{'long' * 2000 if i == 1 else i}\t{place}"
        for i, place in enumerate(places)
    ]


def rows_of(city):
    lines = [line for day in (10, 11) for line in clicks_of(day) if f"\t{city}\t" in line]
    return ["(" + line.replace("\t", ",") + ")" for line in lines]


class Index:
    def __init__(self, target, folder):
        self.target, self.folder = target, folder

    def build(self):
        Run(self.target, ROOT / "examples/index_clicks.pig", "-p", f"CLICKS={self.folder}").succeeds()

    def find(self, city, web=None):
        remap = ["--remap", f"{self.folder}={web.url}"] if web else []
        return Run(self.target, ROOT / "examples/find_clicks.pig", "-p", f"CITY={city}", *remap)


@pytest.fixture
def index(server, tmp_path):
    folder = tmp_path.resolve()
    as_windows_saves_it = "\ufeff" + "\r\n".join(clicks_of(11))
    write_files(
        folder, {DAY.format(10): "\n".join([*clicks_of(10), ""]).encode(), DAY.format(11): as_windows_saves_it.encode()}
    )
    server.client.drop_database("clicks")
    index = Index(server.uri(), folder)
    index.build()
    return index


@pytest.fixture(params=["disk", "http"])
def web(request, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with WebServer(tmp_path) as web:
        yield web if request.param == "http" else None


def test_a_city_is_found_without_a_scan(index, web):
    for city in ("Austin", "Paris", "Zürich", "Nowhere"):
        assert index.find(city, web).succeeds().rows == rows_of(city)
    assert not web or 0 < sum(web.sent) < (index.folder / DAY.format(10)).stat().st_size


def test_a_changed_file_gives_no_wrong_records(index, web):
    path = index.folder / DAY.format(10)
    text, before = path.read_bytes(), path.stat()
    moved = text.replace(b"/0\t", b"/00\t", 1).replace(b"/9000\t", b"/900\t", 1)
    edits = [
        (text + text, 0),
        (text.replace(b"\tu1", b"\tu2"), 10**9),
        (moved, 0),
        (text.replace(b"Austin", b"Boston"), 0),
    ]
    for edited, later in edits:
        path.write_bytes(edited)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + later))
        assert index.find("Austin", web).fails("changed since it was indexed").stdout == ""


def test_a_file_can_be_indexed_again(index):
    path = index.folder / DAY.format(10)
    path.write_bytes(b"\t\t\tLima\t\tPE\n" + path.read_bytes())
    index.build()
    assert index.find("Austin").succeeds().rows == rows_of("Austin")
