"""Files too large for a script case, other programs' compression, pipes, and STOREs that fail midway."""

import json
import os
import random
import resource
import signal
import subprocess

import pytest
from support import MPIG, run_mpig, wait_for

COPY = "a = LOAD '{}'; STORE a INTO '{}';"
COMPRESSORS = {"gz": "gzip", "bz2": "bzip2", "zst": "zstd"}


def run(folder, script, threads=4, **options):
    return run_mpig("--threads", str(threads), "-e", script, cwd=folder, encoding=None, **options)


def output_of(folder, script, **options):
    result = run(folder, script, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def ragged_lines(count):
    rng = random.Random(1)
    lines = [b"\t".join(b"x" * rng.randrange(4) for _ in range(rng.randrange(9))) + b"%d" % i for i in range(count)]
    lines[count // 2] += b"\t" + b"long" * 300_000
    return lines


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_many_blocks_are_copied_in_order(tmp_path, ending, threads):
    lines = ragged_lines(100_000)
    (tmp_path / "in").write_bytes(ending.join(lines))
    output_of(tmp_path, COPY.format("in", "out"), threads=threads)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_SUCCESS", "part-m-00000"]
    assert (tmp_path / "out/part-m-00000").read_bytes() == b"\n".join(lines) + b"\n"


@pytest.mark.parametrize("start", [b"", b"x"])
def test_crlf_across_two_pieces_is_one_line_break(tmp_path, start):
    (tmp_path / "in").write_bytes(start + b"\r\n" * 300_000)
    script = "a = LOAD 'in'; b = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a); DUMP b;"
    assert output_of(tmp_path, script) == b"(300000)\n"


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compression_agrees_with_the_usual_program(tmp_path, extension):
    program = COMPRESSORS[extension]
    text = b"\n".join(ragged_lines(50_000)) + b"\n"
    frames = [subprocess.check_output([program, "-c"], input=half) for half in (text[:1001], text[1001:])]
    (tmp_path / f"in.{extension}").write_bytes(b"".join(frames))
    output_of(tmp_path, COPY.format(f"in.{extension}", f"out.{extension}"))
    assert subprocess.check_output([program, "-dc", tmp_path / f"out.{extension}/part-m-00000.{extension}"]) == text

    (tmp_path / f"in.{extension}").write_bytes(b"".join(frames)[:-3])
    result = run(tmp_path, COPY.format(f"in.{extension}", "cut"))
    assert result.returncode > 0 and b"is cut off" in result.stderr
    assert not (tmp_path / "cut").exists()


@pytest.mark.parametrize("extension", COMPRESSORS)
@pytest.mark.parametrize("zeros", [1, 200_000])
def test_only_zeros_may_follow_compressed_data(tmp_path, extension, zeros):
    frame = subprocess.check_output([COMPRESSORS[extension], "-c"], input=b"oink\n")
    padding = bytes(zeros)

    def dump(contents):
        (tmp_path / f"in.{extension}").write_bytes(contents)
        result = run(tmp_path, f"DUMP (LOAD 'in.{extension}');")
        assert result.returncode == 0 or b"is damaged" in result.stderr or b"is cut off" in result.stderr
        return result.stdout if result.returncode == 0 else None

    assert dump(frame + frame + padding) == (None if extension == "zst" else b"(oink)\n" * 2)
    for contents in (padding, padding + frame, frame + padding + frame, frame + padding + b"x", frame + b"x"):
        assert dump(contents) is None


@pytest.mark.parametrize("name", ["in", "in.gz"])
def test_a_warning_names_a_line_far_into_the_file(tmp_path, name):
    text = b"12345\n" * 200_000 + b"oops\n" + b"1\n" * 200_000
    (tmp_path / name).write_bytes(subprocess.check_output(["gzip"], input=text) if name.endswith("gz") else text)
    result = run(tmp_path, f"a = LOAD '{name}' AS (n:int); b = FILTER a BY n < 0; DUMP b;")
    assert result.returncode == 0 and f'"oops" at {name}:200001'.encode() in result.stderr


def test_standard_input_to_standard_output(tmp_path):
    text = b"\n".join(ragged_lines(50_000)) + b"\n"
    assert output_of(tmp_path, COPY.format("-", "-"), input=text) == text


def test_file_url_and_tag_path(tmp_path):
    (tmp_path / "in").write_text("fig\n")
    script = f"a = LOAD 'file://{tmp_path}/in' USING PigStorage(',', '-tagPath'); DUMP a;"
    assert output_of(tmp_path, script).decode() == f"(file:{tmp_path.resolve()}/in,fig)\n"


def test_json_agrees_with_python(tmp_path):
    rng = random.Random(2)
    rows = [
        {
            "s": "".join(rng.choices('ab "\\/\n\x00é果😀', k=rng.randrange(20))),
            "n": rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
            "d": rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30),
            "parts": [{"ok": rng.choice([True, False, None])} for _ in range(rng.randrange(3))],
        }
        for _ in range(20_000)
    ]
    with (tmp_path / "in").open("w", encoding="utf-8") as file:
        for row in rows:
            members = [*row.items(), ("extra", {"s": [row["s"]]})]
            print(json.dumps(dict(rng.sample(members, len(members))), ensure_ascii=rng.random() < 0.5), file=file)
    script = """a = LOAD 'in' USING JsonLoader('s:chararray, n:long, d:double, parts:{(ok:boolean)}');
                STORE a INTO '-' USING JsonStorage();"""
    assert [json.loads(line) for line in output_of(tmp_path, script).splitlines()] == rows


def test_a_failed_write_leaves_nothing(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    (tmp_path / "in").write_bytes(b"fig\t3\n" * 500_000)
    result = run(tmp_path, COPY.format("in", "new/out"), preexec_fn=limit_file_size)
    assert result.returncode > 0 and b'cannot write to "new/out/part-m-00000"' in result.stderr
    assert os.listdir(tmp_path) == ["in"]


@pytest.fixture
def storing(tmp_path):
    """An mpig that has staged its output, and waits for more of its standard input."""
    command = [MPIG, "-e", COPY.format("-", "out")]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"fig\t3\n" * 100_000)
        process.stdin.flush()
        wait_for(lambda: any(tmp_path.glob(".mpig-*/*/part-*")), "the staged output")
        yield process
        process.kill()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(tmp_path, storing, signal_number):
    storing.send_signal(signal_number)
    assert storing.wait(timeout=60) != 0
    assert os.listdir(tmp_path) == []


def test_a_kill_leaves_nothing_that_would_be_loaded(tmp_path, storing):
    storing.kill()
    storing.wait(timeout=60)
    assert not (tmp_path / "out").exists()
    assert output_of(tmp_path, "a = LOAD '.'; DUMP a;") == b""


def test_an_output_that_appears_meanwhile_is_not_replaced(tmp_path, storing):
    (tmp_path / "out").write_text("theirs")
    _, message = storing.communicate(timeout=60)
    assert storing.returncode > 0 and b"already exists" in message
    assert os.listdir(tmp_path) == ["out"] and (tmp_path / "out").read_text() == "theirs"
