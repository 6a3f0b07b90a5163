"""What spilling promises beyond the right answer, which the other tests check under a small --memory."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import IS_SANITIZED, MPIG, wait_for

ROW_COUNT = 1_000_000
SCRIPTS = {
    "order": "r = ORDER a BY url;",
    "distinct": "r = DISTINCT a;",
    "join": "b = FOREACH a GENERATE *; r = JOIN a BY id, b BY id;",
    "hot-key": "b = FOREACH a GENERATE 5 AS id, url; r = JOIN a BY id, b BY id;",
    "hot-streamed-key": "b = FOREACH a GENERATE 5 AS id, url; r = JOIN b BY id, a BY id;",
    "one-bag": "r = FOREACH (GROUP a ALL) { s = ORDER a BY url; GENERATE FLATTEN(s); };",
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows"
    path.write_text("".join(f"{i}\thttps://example.org/{i * 7919 % ROW_COUNT:070}\n" for i in range(ROW_COUNT)))
    return path


def command(location, name, folder, memory):
    script = f"a = LOAD '{location}' AS (id:int, url:chararray); {SCRIPTS[name]} STORE r INTO '-';"
    return [MPIG, "--threads", "2", "--memory", memory, "--tmp", folder, "-e", script]


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has memory of its own")
@pytest.mark.parametrize("name", ["order", "distinct", "join", "hot-streamed-key", "one-bag"])
def test_peak_memory_follows_the_budget(name, rows, tmp_path):
    measured = ["/usr/bin/time", "--format=%M", *command(rows, name, tmp_path, "64M")]
    run = subprocess.run(measured, capture_output=True, check=True)
    assert run.stdout.count(b"\n") == ROW_COUNT
    assert int(run.stderr) < 1.25 * 64 * 1024 < rows.stat().st_size / 1024


def test_memory_follows_the_groups_and_not_the_rows(rows):
    """Each key comes again only after all the others, so no private table saves any work. The rows take 500 MB."""
    script = f"""a = LOAD '{rows}' AS (id:int, url:chararray); b = LOAD '{rows}' AS (n:int); c = CROSS a, (LIMIT b 5);
        g = FOREACH (GROUP c BY (5 * id + n) % 125000) GENERATE COUNT(c) AS n, MIN(c.id) AS id, MAX(c.url) AS url;
        DUMP (FOREACH (GROUP g BY n) GENERATE group, COUNT(g), MAX(g.id), MAX(g.url));"""
    measured = ["/usr/bin/time", "--format=%M", MPIG, "--threads", "2", "-e", script]
    run = subprocess.run(measured, capture_output=True, check=True, text=True)
    assert run.stdout == f"(40,125000,24999,https://example.org/{ROW_COUNT - 1:070})\n"
    assert IS_SANITIZED or int(run.stderr) < 300 * 1024


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_full_disk_is_a_clear_error(name, rows, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    run = subprocess.run(command(rows, name, tmp_path, "8M"), capture_output=True, preexec_fn=limit_files, check=False)
    assert (run.returncode, run.stdout) == (2, b"")
    assert b"cannot spill" in run.stderr
    assert bytes(tmp_path) in run.stderr


def open_files_in(folder, pid):
    found = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            found += [link.stat()] if os.readlink(link).startswith(str(folder)) else []
        except FileNotFoundError:
            continue
    return found


def test_spill_files_are_private_and_have_no_name(rows, tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system cannot make a file without a name")
    os.utime(tmp_path, (0, 0))
    with subprocess.Popen(command("-", "order", tmp_path, "1M"), stdin=subprocess.PIPE) as mpig:
        mpig.stdin.write(rows.read_bytes()[: 8 << 20])
        mpig.stdin.flush()
        files = wait_for(lambda: open_files_in(tmp_path, mpig.pid), "a spill file")
        mpig.send_signal(signal.SIGKILL)
    assert {(file.st_mode & 0o777, file.st_nlink) for file in files} == {(0o600, 0)}
    assert not list(tmp_path.iterdir())
    assert tmp_path.stat().st_mtime == 0  # Not even for a moment, in which a kill would leave it.
