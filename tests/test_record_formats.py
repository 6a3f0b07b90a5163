"""The log, XML and fixed-width loaders and MultiStorage, on more than a script case can hold."""

import random
import resource

import pytest
from test_files import output_of


def test_log_fields_of_every_length(tmp_path):
    rng = random.Random(1)

    def word():
        return "".join(rng.choices("abé/\\", k=rng.choice([1, 1, 2, rng.randrange(1, 70)])))

    def words():
        return rng.choice([" ", '" ']).join(word() for _ in range(rng.randrange(1, 4)))

    def line(row):
        host, identity, user, time, method, uri, protocol, status, size, *quoted = row
        parts = [host, identity, user, f"[{time}]", f'"{method} {uri} {protocol}"', status, size]
        return rng.choice([" ", "\t", "  "]).join(parts + [f'"{text}"' for text in quoted]) + rng.choice(
            ["", " ", "\r"]
        )

    for loader, quoted_count in [("CommonLogLoader", 0), ("CombinedLogLoader", 2)]:
        rows = [
            [word(), word(), word(), f"{word()} {word()}", word(), words() if quoted_count else word(), "HTTP/1.1"]
            + [word(), word(), *(rng.choice(["", words()]) for _ in range(quoted_count))]
            for _ in range(4000)
        ]
        (tmp_path / "in").write_text("\n".join(map(line, rows)))
        printed = output_of(tmp_path, f"a = LOAD 'in' USING {loader}(); STORE a INTO '-';").decode()
        assert [text.split("\t") for text in printed.splitlines()] == rows


def test_fixed_width_fields_of_every_length(tmp_path):
    rng = random.Random(1)
    ranges = [(1, 1), (2, 17), (18, 34), (30, 70), (71, 99)]
    lines = ["".join(rng.choices("x é果", [1, 6, i % 2, i % 3], k=rng.randrange(110))) for i in range(3000)]
    (tmp_path / "in").write_text("\n".join(lines) + "\n")
    script = f"a = LOAD 'in' USING FixedWidthLoader('{','.join(f'{a}-{b}' for a, b in ranges)}'); STORE a INTO '-';"
    expected = ["\t".join(line[a - 1 : b].strip() for a, b in ranges) for line in lines]
    assert output_of(tmp_path, script).decode().splitlines() == expected


@pytest.mark.parametrize("name", ["a", "é", "ns:a-name-of-more-than-sixteen-bytes"])
def test_xml_tags_at_every_offset(tmp_path, name):
    padding = ["x" * i for i in range(40)]
    elements = [f"<{name}>{x}<{name}2/><?p </{name}> ?>{x}a\r\nb\n</ {name}>" for x in padding]
    (tmp_path / "in").write_text("".join(f"<b{name}>{x}{text}" for x, text in zip(padding, elements)))
    printed = output_of(tmp_path, f"a = LOAD 'in' USING XMLLoader('{name}'); STORE a INTO '-';").decode()
    assert printed.splitlines() == [text.replace("\r\n", " ").replace("\n", "") for text in elements]


def test_xml_elements_across_many_blocks(tmp_path):
    rng = random.Random(1)
    elements = [f'<item n="{i}"><item>{"x" * rng.randrange(30)}</item><!-- </item> --></item>' for i in range(30_000)]
    elements[9000] = "<item>" + "<b>long</b>" * 100_000 + "</item>"
    between = ["", "\n", "<!-- <item> -->", "<items/>", "<![CDATA[<item>]]>"]
    (tmp_path / "in").write_text("<all>" + "".join(text + rng.choice(between) for text in elements) + "</all>")
    script = "a = LOAD 'in' USING XMLLoader('item'); STORE a INTO '-';"
    assert output_of(tmp_path, script, threads=8).decode().splitlines() == elements


def test_only_the_first_line_of_a_long_file_is_its_header(tmp_path):
    (tmp_path / "in").write_text("".join(f"{i:>8}\n" for i in range(100_000)))
    script = """a = LOAD 'in' USING FixedWidthLoader('1-8', 'SKIP_HEADER', 'n:int');
                b = FOREACH (GROUP a ALL) GENERATE COUNT(a), MIN(a.n); DUMP b;"""
    assert output_of(tmp_path, script) == b"(99999,1)\n"


def allow_few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))


def test_multi_storage_with_thousands_of_keys(tmp_path):
    (tmp_path / "in").write_text("".join(f"k{i % 3000}\t{i}\n" for i in range(90_000)))
    output_of(tmp_path, "STORE (LOAD 'in') INTO 'out' USING MultiStorage('out', '0');", preexec_fn=allow_few_files)
    assert len(list((tmp_path / "out").iterdir())) == 3001
    for key in range(3000):
        lines = (tmp_path / f"out/k{key}/k{key}-0000").read_text().splitlines()
        assert lines == [f"k{key}\t{i}" for i in range(key, 90_000, 3000)]


def test_multi_storage_gives_each_odd_key_a_folder_that_load_reads(tmp_path):
    keys = [b"", b"..", b"a\x00b", b"\xff", b"_", "é".encode() * 200, "é".encode() * 201]
    (tmp_path / "in").write_bytes(b"".join(key + b"\n" for key in keys))
    script = """a = FOREACH (LOAD 'in' USING TextLoader()) GENERATE $0, $0;
                STORE a INTO 'out' USING MultiStorage('out', '0,1', 'bz2'); STORE (LOAD 'out') INTO '-';"""
    assert sorted(output_of(tmp_path, script).splitlines()) == sorted(key + b"\t" + key for key in keys)
    assert len(list(tmp_path.glob("out/*/*/*-0000.bz2"))) == len(keys)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
