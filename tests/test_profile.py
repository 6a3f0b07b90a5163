"""--profile against a count made in Python, and --schema by loading what it prints."""

import collections
import datetime
import html.parser
import json
import random
import re
import struct
import uuid

import bson
import pytest
from bson import Binary, Code, Decimal128, Int64, MinKey, ObjectId, Regex, Timestamp
from support import generate, run_mpig

MODES = {
    "plain": ["-t", "All", "--threads", "1"],
    "threaded": ["--threads", "8"],
    "spilling": ["--threads", "3", "--memory", "200K"],
}
TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "int",
    Int64: "long",
    float: "double",
    str: "chararray",
    ObjectId: "objectid",
    dict: "object",
    list: "array",
}


def mpig(*arguments, succeeds=True, **options):
    process = run_mpig(*arguments, **options)
    assert (process.returncode == 0) == succeeds, process.stderr
    return process.stdout if succeeds else process.stderr


def profile(location, *options, **run_options):
    printed = mpig("--profile", location, "--format", "json", *options, **run_options)
    return {row["path"]: row for row in map(json.loads, printed.splitlines())}


def write_dump(folder, documents):
    path = folder / "things.bson"
    path.write_bytes(b"".join(d if isinstance(d, bytes) else bson.encode(d) for d in documents))
    return path


def values_by_path(documents, wildcards=()):
    found = collections.defaultdict(list)

    def walk(path, value):
        found[path].append(value)
        if isinstance(value, dict):
            for key, member in value.items():
                walk(f"{path}.{'*' if path in wildcards else key}".lstrip("."), member)
        for element in value if isinstance(value, list) else []:
            walk(f"{path}[]", element)

    for document in documents:
        walk("", document)
    del found[""]
    return found


def check_counts(rows, documents, wildcards=()):
    expected = values_by_path(documents, wildcards)
    assert rows.keys() == expected.keys()
    for path, values in expected.items():
        row, by_type = rows[path], collections.defaultdict(list)
        for value in values:
            shown = len(value) if isinstance(value, list) else str(value) if isinstance(value, ObjectId) else value
            by_type[TYPES[type(value)]].append(shown)
        assert row["count"] == len(values), path
        assert {t["type"]: t["count"] for t in row["types"]} == {name: len(v) for name, v in by_type.items()}, path
        for seen in row["types"]:
            if seen["type"] not in ("null", "object"):
                assert (seen["min"], seen["max"]) == (min(by_type[seen["type"]]), max(by_type[seen["type"]])), path
        scalars = [name for name in TYPES.values() if name not in ("null", "object", "array")]
        counts = collections.Counter((name, value) for name in scalars for value in by_type[name])
        best = sorted(counts.items(), key=lambda item: (-item[1], scalars.index(item[0][0]), item[0][1]))[:5]
        assert row["distinct"] == len(counts), path
        assert [((c["type"], c["value"]), c["count"]) for c in row["commonest"]] == best, path


@pytest.fixture(scope="module")
def tweets(tmp_path_factory):
    path = tmp_path_factory.mktemp("tweets") / "tweets.bson"
    generate("tweets.py", path, "--count", 1200)
    return path


def test_tweets_are_counted_exactly(tweets):
    rows = profile(tweets)
    check_counts(rows, bson.decode_all(tweets.read_bytes()))
    assert list(rows)[:3] == ["_id", "id", "id_str"]
    assert rows["possibly_sensitive"]["present"] == rows["possibly_sensitive"]["count"] / 1200
    assert (rows["geo.type"]["parents"], rows["geo.type"]["present"]) == (rows["geo.type"]["count"], 1)


@pytest.mark.parametrize("mode", MODES)
def test_threads_and_memory_change_nothing(tweets, tmp_path, mode):
    mpig("--profile", tweets, "--html", tmp_path / "usual.html")
    mpig("--profile", tweets, "--html", tmp_path / "other.html", *MODES[mode])
    assert (tmp_path / "usual.html").read_text() == (tmp_path / "other.html").read_text()


def word(rng):
    return "".join(rng.choices("ghijklmnopqrstuvwxyz", k=3))


@pytest.fixture(scope="module")
def keyed():
    """Names as keys, which only their number gives away, and later in the input than their first."""
    rng = random.Random(1)
    return [
        {
            "padding": "x" * 500,
            "by_id": {str(ObjectId(rng.randbytes(12))): rng.randrange(9)},
            "by_day": {f"2024-03-{rng.randint(10, 30)}": [1.5]},
            "by_name": {
                "ann" if serial % 2 else word(rng): {"n": rng.randrange(50), "likes": {word(rng): True}}
                for _ in range(2)
            },
        }
        for serial in range(5000)
    ]


@pytest.mark.parametrize("mode", MODES)
def test_ids_as_keys_are_folded_and_still_counted_exactly(keyed, tmp_path, mode):
    rows = profile(write_dump(tmp_path, keyed), *MODES[mode])
    check_counts(rows, keyed, {"by_id", "by_day", "by_name", "by_name.*.likes"})
    names = [name for document in keyed for name in document["by_name"]]
    assert rows["by_name.*"]["distinct_keys"] == len(set(names))
    assert rows["by_name.*"]["commonest_keys"][0] == {"key": "ann", "count": names.count("ann")}
    likes = {like for document in keyed for user in document["by_name"].values() for like in user["likes"]}
    assert rows["by_name.*.likes.*"]["distinct_keys"] == len(likes)


def test_many_objects_with_many_keys_stay_few_paths(tmp_path):
    names = sorted({word(random.Random(seed)) for seed in range(250)})
    rows = profile(write_dump(tmp_path, [{"_id": 1, "a": {name: dict.fromkeys(names, 1)}} for name in names]))
    assert len(rows) < 20_100
    assert sum(t["count"] for row in rows.values() for t in row["types"] if t["type"] == "int") == len(names) * (
        len(names) + 1
    )


def test_a_pipe_is_read_once_and_ids_at_the_top_spare_the_id():
    text = "".join(json.dumps({"_id": n, word(random.Random(n)): 1}) + "\n" for n in range(2000))
    assert {path: row["count"] for path, row in profile("-", input=text).items()} == {"_id": 2000, "*": 2000}


def test_samples(tweets):
    assert profile(tweets, "--sample", "10")["_id"]["count"] == 10
    assert 400 < profile(tweets, "--sample", "50%")["_id"]["count"] < 800
    assert mpig("--schema", tweets, "--sample", "10").startswith("-- The first 10 documents")
    assert "--sample takes" in mpig("--profile", tweets, "--sample", "0.5", succeeds=False)


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_markup_in_the_data_stays_text(tmp_path):
    markup = ["<script>x</script>", '"><img src=x>', "' onclick='x", "&amp;", "</style></title><em>"]
    path = write_dump(tmp_path, [{"<u>": text, "<q>": {"<s>12345": 1}} for text in markup])
    mpig("--profile", path.rename(tmp_path / "<a>.bson"), "--html", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert not page.tags & {"script", "img", "em", "u", "q", "s", "a", "link"}
    assert not {name for name, _ in page.attributes} & {"src", "href", "onclick"}
    assert all(text in page.text for text in [*markup, "<u>", "<s>12345", "<a>.bson"])


@pytest.mark.parametrize("numbers", [range(-300, 700, 3), [n / 7 for n in range(500)], [-1e300, 1e-300, 1e308]])
def test_a_histogram_counts_each_number_in_its_bin(tmp_path, numbers):
    documents = [{"n": number} for number in [*numbers, float("nan"), float("inf")]]
    mpig("--profile", write_dump(tmp_path, documents), "--html", tmp_path / "page.html")
    bins = re.findall(r'title="from (\S+): (\d+)"', (tmp_path / "page.html").read_text())
    edges = [-float("inf"), *(float(start) for start, _ in bins[1:]), float("inf")]
    assert 20 < len(bins) <= 48
    assert [int(count) for _, count in bins] == [sum(a <= n < b for n in numbers) for a, b in zip(edges, edges[1:])]


def test_the_table_escapes_control_characters(tmp_path):
    table = mpig("--profile", write_dump(tmp_path, [{"a\x1b[2J": "b\n\x07\u202e"}]))
    assert '"a\\x1b[2J"' in table
    assert '"b\\n\\x07\\u202e" ×1' in table


AWKWARD_NAMES = ["first name", "first-name", "first_name", "a.b", "", "$set", "${x}", "it's", "back\\", "1st", "é"]
AWKWARD_NAMES += ["u__x", "_x", "a::b", "line\nbreak", "-- c", "/* c", "`ls`", "%declare", "*", "😀"]
KEYWORDS = ["group", "order", "int", "map", "null", "generate", "AS", "item", "document", "id", "_id", "_x", "A", "a"]
SCALARS = [
    ObjectId(b"123456789012"),
    datetime.datetime(2020, 1, 2, 3, 4, 5),
    Decimal128("1.50"),
    Binary(b"\0\xff", 5),
    Binary(uuid.UUID(int=7).bytes, 4),
    Timestamp(5, 6),
    Regex("a.*", "i"),
    Code("f()"),
    MinKey(),
    Int64(2**60 + 1),
    2.5,
    7,
    True,
    "text",
]
COLLECTIONS = {
    "keywords": [{**dict.fromkeys(KEYWORDS, 1), "inner": dict.fromkeys(KEYWORDS, "x")}],
    "awkward inside": [{"_id": 1, **{f"k{n}": {name: n, "b": [{name: n}]} for n, name in enumerate(AWKWARD_NAMES)}}],
    "every type": [{f"f{n}": value for n, value in enumerate(SCALARS)}, {"all": SCALARS, "f0": None}],
    "every type inside": [{f"f{n}": {"a": value, "b": [value], "c": {"7": value}} for n, value in enumerate(SCALARS)}],
    "mixed": [{"a": value, "b": {"c": value}} for value in [*SCALARS, {"x": 1}, [1], None]],
    "numbers": [{"a": 1, "b": 1, "c": Int64(2**60 + 1)}, {"a": Int64(2**40), "b": 0.5, "c": 0.5}],
    "arrays": [{"a": [], "b": [[1], [2, None]], "c": [{"x": 1}, 2], "d": [{}], "e": [[{"item": 1}]], "f": [None]}],
    "objects among nulls": [{"a": [{"x": 1}, None], "b": {}, "c": [{"x": 1}, {"y": [{"z": 2}]}]}],
    "ids as keys": [{"a": {str(n): n}, "b": {str(n): {"x": n}, "total": 1}} for n in range(9)],
    "a plain id": [{"id": 1}],
    "deep": [json.loads('{"a":' * 90 + "1" + "}" * 90)],
}


def stored_by_schema(path, folder):
    statement = mpig("--schema", path)
    alias = re.search(r"^(\w+) = ", statement, re.MULTILINE)[1]
    (folder / "script.pig").write_text(f"{statement}STORE {alias} INTO '{folder}/out.bson';")
    mpig(folder / "script.pig")
    return statement, bson.decode_all(b"".join(part.read_bytes() for part in sorted(folder.glob("out.bson/*.bson"))))


def less_nulls(value):
    """A field that a document lacks is loaded as null."""
    if isinstance(value, dict):
        return {key: less_nulls(member) for key, member in value.items() if member is not None}
    return list(map(less_nulls, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("name", [*COLLECTIONS, "tweets"])
def test_the_schema_loses_nothing(tmp_path, tweets, name):
    path = tweets if name == "tweets" else write_dump(tmp_path, COLLECTIONS[name])
    statement, stored = stored_by_schema(path, tmp_path)
    assert " AS (\n" in statement
    assert less_nulls(stored) == less_nulls(bson.decode_all(path.read_bytes()))


def test_keys_that_cannot_be_names_are_looked_up(tmp_path):
    values = [*SCALARS, {"a b": [1]}, [{"x": 1}], *range(100, 105)]
    path = write_dump(tmp_path, [dict(zip(AWKWARD_NAMES, values))])
    _, (stored,) = stored_by_schema(path, tmp_path)
    assert list(stored.values()) == list(bson.decode(path.read_bytes()).values())
    assert stored["first_name"] == SCALARS[2]


def test_keys_that_cannot_be_listed_come_in_the_whole_document(tmp_path):
    garbled = struct.pack("<i", 12) + b"\x10\xff\0" + struct.pack("<i", 42) + b"\0"
    statement = mpig("--schema", write_dump(tmp_path, [{"whole": 1, "123": 2}, garbled]))
    assert mpig("-e", f"{statement}b = FOREACH things GENERATE whole, whole_2#'123', SIZE(whole_2); DUMP b;") == (
        "(1,2,2)\n(,,1)\n"
    )


def test_the_schema_notes_rare_and_mixed_fields(tmp_path):
    (tmp_path / "a $b's.json").write_text('{"a": 1, "b": 1}\n{"a": "x"}\n{"a": 2}\n{"a": 3}\n')
    statement = mpig("--schema", "a $b's.json", cwd=tmp_path)
    assert re.search(r"a:bytearray, +-- mixed: int 75%, chararray 25%\n +b:int +-- in 25% \(1\)\n", statement)
    assert mpig("-e", f"{statement}DUMP rows;", cwd=tmp_path) == "(1,1)\n(x,)\n(2,)\n(3,)\n"


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [("t.csv", "Unit price,Name\n1.5,a\n2.5,b\n", []), ("t.txt", "1.5|a\n2.5|b\n", ["--using", "PigStorage('|')"])],
)
def test_the_schema_of_a_table(tmp_path, name, text, options):
    (tmp_path / name).write_text(text)
    statement = mpig("--schema", name, *options, cwd=tmp_path)
    assert " AS (\n" in statement
    assert mpig("-e", f"{statement}DUMP t;", cwd=tmp_path) == "(1.5,a)\n(2.5,b)\n"


def test_an_empty_file_and_a_damaged_one(tmp_path):
    path = write_dump(tmp_path, [])
    assert mpig("--profile", path).endswith("0 documents, 0 paths\n")
    assert mpig("-e", mpig("--schema", path) + "DUMP things;") == ""
    path.write_bytes(bson.encode({"a": 1})[:-2])
    assert "things.bson" in mpig("--profile", path, "--html", tmp_path / "page.html", succeeds=False)
    assert not (tmp_path / "page.html").exists()
