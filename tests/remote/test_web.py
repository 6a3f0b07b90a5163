"""http:// locations, against a server of the tests' own that can be made to misbehave."""

import base64
import gzip
import os
import signal
import threading

import pytest
from remote_support import COPY, COUNT, SECRET, Mpig, WebServer, numbered_lines
from support import write_files

LARGE = numbered_lines(10 << 20)


@pytest.fixture
def web(tmp_path):
    write_files(tmp_path / "site", {"small": b"fig\t3\nplum\t8\n"})
    with WebServer(tmp_path / "site") as server:
        yield server


@pytest.fixture
def mpig(tmp_path, web):
    return Mpig(tmp_path, web.url)


@pytest.mark.parametrize("serves_ranges", [True, False])
@pytest.mark.parametrize("size", [0, 1 << 20, (1 << 20) + 256, len(LARGE)])
def test_a_file_arrives_whole(mpig, web, size, serves_ranges):
    write_files(web.root, {"in": LARGE[:size]})
    web.serves_ranges = serves_ranges
    assert mpig(COPY.format(f"{web.url}/in", "-")) == LARGE[:size]


def test_ranges_are_fetched_at_once(mpig, web):
    write_files(web.root, {"in": LARGE})
    all_three = threading.Barrier(3, timeout=60)
    web.interfere = lambda request: not request.headers["Range"].startswith("bytes=0-") and all_three.wait() < 0
    assert mpig(COUNT.format(f"{web.url}/in")) == b"(40960)\n"
    assert sum(web.sent) == len(LARGE) + 1


def test_a_query_a_space_a_redirect_and_a_list(mpig, web):
    write_files(web.root, {"my data.gz": gzip.compress(b"lime\t1\n")})
    web.interfere = lambda request: request.file == "/moved" and request.reply(302, headers={"Location": "/small"})
    script = f"a = LOAD '{web.url}/my data.gz?ids=1,2,{web.url}/moved' USING PigStorage('\\t', '-tagFile'); DUMP a;"
    assert mpig(script) == b"(my data.gz,lime,1)\n(moved,fig,3)\n(moved,plum,8)\n"
    assert web.requests[0].query == {"ids": "1,2"}


def test_a_redirect_cannot_lead_to_a_local_file(mpig, web):
    web.interfere = lambda request: request.reply(302, headers={"Location": (web.root / "small").as_uri()})
    assert "cannot read" in mpig.fails(COUNT.format(f"{web.url}/small"))


def test_a_password_is_sent_but_never_shown(mpig, web):
    url = f"http://ann:0ink@{web.host}"
    script = f"a = LOAD '{url}/small' USING PigStorage(',', '-tagPath'); b = FOREACH a GENERATE $0; DUMP b;"
    assert mpig(script) == f"({web.url}/small)\n".encode() * 2
    assert web.requests[0].headers["Authorization"] == "Basic " + base64.b64encode(b"ann:0ink").decode()
    assert "does not exist" in mpig.fails(COUNT.format(f"{url}/absent?X-Amz-Signature={SECRET}"))


def cut_short(request):
    request.reply(206, b"fig", {"Content-Length": 13, "Content-Range": "bytes 0-12/13"})
    return request.hang_up()


@pytest.mark.parametrize(
    "fault",
    [
        lambda request: request.reply(503),
        lambda request: request.reply(429),
        lambda request: request.hang_up(),
        cut_short,
    ],
)
def test_a_passing_fault_is_retried(mpig, web, fault):
    web.fail_next(2, fault, when=lambda request: request.headers["Range"] != "bytes=0-0")
    assert mpig(COPY.format(f"{web.url}/small", "-")) == b"fig\t3\nplum\t8\n"


@pytest.mark.parametrize(("status", "attempts"), [(500, 5), (403, 1)])
def test_retries_are_bounded(mpig, web, status, attempts):
    web.interfere = lambda request: request.reply(status)
    assert f"(HTTP {status})" in mpig.fails(COUNT.format(f"{web.url}/small"))
    assert len(web.requests) == attempts


def test_a_file_that_changes_midway_is_an_error(mpig, web):
    write_files(web.root, {"in": LARGE})
    web.fail_next(9, lambda _: os.utime(web.root / "in", (1, 1)), lambda request: "=0-" not in request.headers["Range"])
    assert "changed while it was being read" in mpig.fails(COPY.format(f"{web.url}/in", "out"))
    assert os.listdir(mpig.folder) == ["site"]


def test_a_wrong_range_is_an_error(mpig, web):
    web.interfere = lambda request: request.reply(206, b"g", {"Content-Range": "bytes 2-2/13"})
    assert "another range" in mpig.fails(COUNT.format(f"{web.url}/small"))


def test_ctrl_c_ends_the_wait_for_a_silent_server(mpig, web):
    is_asked, is_over = threading.Event(), threading.Event()
    web.interfere = lambda request: is_asked.set() or (is_over.wait(120) and request.hang_up())
    process = mpig.start(COUNT.format(f"{web.url}/small"))
    assert is_asked.wait(60)
    process.send_signal(signal.SIGINT)
    code, _, message = mpig.finish(process)
    is_over.set()
    assert code == 130, message


@pytest.mark.parametrize("script", ["a = LOAD 'site'; STORE a INTO '{}/out';", "rmf {}/small", "cp site/small {}/b"])
def test_nothing_can_be_changed(mpig, web, script):
    assert "can only be read" in mpig.fails(script.format(web.url))
    assert {request.command for request in web.requests} <= {"GET"}


def test_commands(mpig, web):
    write_files(web.root, {"in": LARGE[: 1 << 20]})
    assert mpig(f"fs -tail {web.url}/in") == LARGE[(1 << 20) - 1024 : 1 << 20]
    assert (
        mpig(f"cp {web.url}/small .; cat small; ls {web.url}/small")
        == f"fig\t3\nplum\t8\n{web.url}/small<r 1>\t13\n".encode()
    )


@pytest.mark.parametrize(("serves_ranges", "count"), [(True, 3), (False, 1)])
def test_splits(mpig, web, serves_ranges, count):
    write_files(web.root, {"large": LARGE})
    web.serves_ranges = serves_ranges
    assert mpig.read_in_splits(f"{web.url}/large", 4_000_000) == (LARGE, count)
    assert not serves_ranges or sum(web.sent) < len(LARGE) * 1.05


def test_a_split_of_a_file_that_has_changed_is_refused(mpig, web):
    with mpig.job("SET pig.maxCombinedSplitSize 5;" + COPY.format(f"{web.url}/small", "-")) as job:
        os.utime(web.root / "small", (1, 1))
        assert "changed while it was being read" in job.failing_attempt(0)
