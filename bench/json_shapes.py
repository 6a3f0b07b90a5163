"""Times mpig's JSON loaders against the DuckDB shell, given the schema, on records of different shapes.

They run in turn as whole processes, and their answers are compared. The shapes are:
  orders    small records, with an array of objects that is flattened
  posts     2 KB records of which three fields are used, with non-ASCII text, escaped or not
  readings  doubles of full precision, and integers of 18 digits
"""

from __future__ import annotations

import json
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backups import Bench, made, orders_file, sorted_lines
from harness import CORES, Row, data_folder, duckdb, mpig, new_parser, print_table

WORDS = [*"the a quick fox of to über naïve 東京 こんにちは привет 😀".split(), '"so"', "and\nso"]  # noqa: SIM905
DISTINCT_POSTS = 20_000  # Too many for a branch predictor to learn.


def random_post(rng: random.Random, is_quoted: bool = False) -> dict[str, Any]:
    def text(most: int) -> str:
        return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))

    def link() -> str:
        return f"https://example.com/media/{rng.getrandbits(48):x}/small.jpeg"

    def maybe(value: object) -> object:
        return rng.choice([None, value])

    user = {"id": rng.getrandbits(30), "name": text(2), "location": maybe(text(2)), "description": text(20)}
    user |= {"url": maybe(link()), "followers": rng.getrandbits(rng.randint(1, 20)), "verified": rng.random() < 0.1}
    user |= {f"{what}_count": rng.randrange(5000) for what in ("friends", "listed", "favourites", "statuses")}
    user |= {f"profile_{what}_image_url_https": link() for what in ("background", "banner", "small")}
    user |= {f"profile_{what}_color": "C0DEED" for what in ("background", "link", "sidebar", "text")}
    post = {"created_at": f"Sun Aug 31 00:{rng.randrange(60):02}:15 +0000 2014", "id": rng.getrandbits(60)}
    post |= {"text": text(30), "source": f'<a href="{link()}" rel="nofollow">A phone</a>', "truncated": False}
    post |= {f"in_reply_to_{what}": maybe(rng.getrandbits(60)) for what in ("status_id", "user_id")}
    post |= {"user": user, "place": maybe({"type": "Point", "coordinates": [rng.random() * 90, rng.random() * 90]})}
    if not is_quoted and rng.random() < 0.3:
        post["quoted"] = random_post(rng, True)
    entities = {
        kind: [{"text": text(1), "url": link(), "indices": [rng.randrange(99), 140]} for _ in range(rng.randrange(3))]
        for kind in ("hashtags", "urls", "mentions")
    }
    return post | {"entities": entities, "lang": rng.choice(["en", "es", "fr", "ja", "ru"])}


def posts_file(folder: Path, count: int, seed: int, is_escaped: bool) -> Path:
    path = folder / f"posts-{count}-seed{seed}{'-escaped' * is_escaped}.json"
    if not path.exists():
        rng = random.Random(seed)
        posts = (random_post(rng) for _ in range(min(count, DISTINCT_POSTS)))
        lines = [json.dumps(post, ensure_ascii=is_escaped, separators=(",", ":")) + "\n" for post in posts]
        text = "".join(lines[i % len(lines)] for i in range(count))
        path.write_text(text.replace("/", "\\/") if is_escaped else text, encoding="utf-8")
    return path


def readings_file(folder: Path, count: int, seed: int) -> Path:
    path = folder / f"readings-{count}-seed{seed}.json"
    rows = f"""SELECT hash(i, {seed}, 1) % 100 AS site, hash(i, {seed}, 2) >> 5 AS nanos,
        hash(i, {seed}, 3) / 1e17 AS x, hash(i, {seed}, 4) / -3e17 AS y FROM range({count}) AS t(i)"""
    return made(path, duckdb(f"COPY ({rows}) TO '{path}'"))


@dataclass(frozen=True)
class Shape:
    name: str
    count: int
    file: Callable[[Path, int, int], Path]
    schema: str
    typed: str  # Makes `b`, with a key `k` and a number `n`, from the fields of the schema.
    untyped: str  # The same from the map `j`.
    columns: str
    sql: str  # The same from the table {}.


ORDERS = Shape(
    "orders",
    2_000_000,
    orders_file,
    "id:long, buyer:(name:chararray, town:chararray), items:{(sku:chararray, count:int, cents:int, weight:double)}",
    "b = FOREACH a GENERATE buyer.town, FLATTEN(items); b = FOREACH b GENERATE town AS k, count * cents AS n;",
    """b = FOREACH a GENERATE (chararray)j#'buyer'#'town' AS k, FLATTEN(j#'items') AS (item:map[]);
       b = FOREACH b GENERATE k, (int)item#'count' * (int)item#'cents' AS n;""",
    "{buyer: 'STRUCT(town VARCHAR)', items: 'STRUCT(count INT, cents INT)[]'}",
    "SELECT town, item.count * item.cents FROM (SELECT buyer.town AS town, unnest(items) AS item FROM {})",
)
POST_QUERY = (
    "text:chararray, lang:chararray, user:(followers:long)",
    "b = FILTER a BY INDEXOF(text, '東京', 0) >= 0; b = FOREACH b GENERATE lang AS k, user.followers AS n;",
    """b = FILTER a BY INDEXOF((chararray)j#'text', '東京', 0) >= 0;
       b = FOREACH b GENERATE (chararray)j#'lang' AS k, (long)j#'user'#'followers' AS n;""",
    "{text: 'VARCHAR', lang: 'VARCHAR', 'user': 'STRUCT(followers BIGINT)'}",
    """SELECT lang, "user".followers FROM {} WHERE contains(text, '東京')""",
)
READINGS = Shape(
    "readings",
    5_000_000,
    readings_file,
    "site:int, nanos:long, x:double, y:double",
    "b = FILTER a BY x + y > 0; b = FOREACH b GENERATE site AS k, nanos % 1000 AS n;",
    """b = FILTER a BY (double)j#'x' + (double)j#'y' > 0;
       b = FOREACH b GENERATE (int)j#'site' AS k, (long)j#'nanos' % 1000 AS n;""",
    "{site: 'INT', nanos: 'BIGINT', x: 'DOUBLE', y: 'DOUBLE'}",
    "SELECT site, nanos % 1000 FROM {} WHERE x + y > 0",
)
SHAPES = [
    ORDERS,
    Shape("posts", 250_000, lambda folder, count, seed: posts_file(folder, count, seed, False), *POST_QUERY),
    Shape("posts, escaped", 250_000, lambda folder, count, seed: posts_file(folder, count, seed, True), *POST_QUERY),
    READINGS,
]


def time_shape(bench: Bench, shape: Shape, path: Path) -> list[Row]:
    rows = shape.sql.format(f"read_json('{path}', format = 'newline_delimited', columns = {shape.columns})")
    theirs = duckdb(f"SELECT k, count(*), sum(n) FROM ({rows}) AS t(k, n) GROUP BY k", CORES)
    loads = {
        "JsonLoader": f"JsonLoader('{shape.schema}'); {shape.typed}",
        "ExtendedJson": f"ExtendedJson() AS ({shape.schema}); {shape.typed}",
        "Elephant Bird's JsonLoader": f"JsonLoader('-nestedLoad') AS (j:map[]); {shape.untyped}",
    }
    ending = (
        "c = FOREACH (GROUP b BY k) GENERATE group, COUNT_STAR(b), SUM(b.n); STORE c INTO '-' USING PigStorage('|');"
    )
    return [
        bench.race(title, mpig(f"a = LOAD '{path}' USING {load} {ending}"), theirs, sorted_lines)
        for title, load in loads.items()
    ]


def main() -> None:
    parser = new_parser("json_shapes", __doc__)
    names = [shape.name for shape in SHAPES]
    parser.add_argument("--shapes", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    with data_folder(options, "duckdb") as folder:
        bench = Bench(folder / "out", options.runs)
        for shape in (shape for shape in SHAPES if shape.name in options.shapes):
            count = max(100, round(shape.count * options.scale))
            path = shape.file(folder, count, options.seed)
            title = f"{count:,} {shape.name}, {path.stat().st_size / 1e6:,.0f} MB"
            print_table(title, ["", "mpig, s", "DuckDB, s", "Speed-up"], time_shape(bench, shape, path))
        shutil.rmtree(bench.out)


if __name__ == "__main__":
    main()
