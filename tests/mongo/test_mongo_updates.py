"""MongoStorage's update keys and MongoUpdateStorage's templates."""

import random

import pytest
from bson import Decimal128, Int64, Regex
from mongo_support import write_dump
from write_support import InDump, everywhere, on, ordered, update

BY_KEY = "STORE a INTO @out USING MongoStorage('update [k]', '{k: 1}');"


def pairs(place, rows):
    return place.load(rows, "k:chararray, n:int")


@everywhere
def test_update_keys_upsert_and_keep_other_fields(place):
    place.run(pairs(place, [("a", 1), ("b", 2), ("a", 3)]) + BY_KEY).succeeds()
    assert place.contents() == [{"k": "a", "n": 3}, {"k": "b", "n": 2}]
    place.run(place.load([("b", 4), ("c", 5)], "k:chararray, m:int") + BY_KEY).succeeds()
    assert place.contents() == [{"k": "a", "n": 3}, {"k": "b", "m": 4, "n": 2}, {"k": "c", "m": 5}]
    assert place.collections() == ["out"]


@on("server", "dump")
def test_multi_keys_change_every_match_but_no_id(place):
    place.add([{"_id": 1, "k": "a"}, {"_id": 2, "k": "a"}])
    rows = place.load([(8, "a", 1), (9, "b", 2)], "u__id:int, k:chararray, n:int")
    place.run(rows + "STORE a INTO @out USING MongoStorage('multi [k]');").succeeds()
    assert place.documents() == [
        {"_id": 1, "k": "a", "n": 1},
        {"_id": 2, "k": "a", "n": 1},
        {"_id": 9, "k": "b", "n": 2},
    ]


@everywhere
def test_updates_of_one_key_keep_their_order(place):
    rows = pairs(place, [("ab"[n % 2], n) for n in range(200)])
    store = update('{_id: "$k"}', '{$set: {last: "$n"}, $inc: {sum: "$n"}, $setOnInsert: {first: "$n"}}')
    for _ in range(2):
        place.run(rows + store, "-Dmongo.output.batch.size=25", "--threads", "4").succeeds()
    assert place.contents() == [{"first": 0, "last": 198, "sum": 19800}, {"first": 1, "last": 199, "sum": 20000}]


@on("cluster")
def test_updates_of_a_sharded_collection(place):
    place.deployment.shard(place.db.out)
    for _ in range(2):
        place.run(place.numbers(range(20)) + update('{_id: "$id"}', "{$inc: {n: 1}}")).succeeds()
    assert ordered(place.documents()) == ordered({"_id": n, "n": 2} for n in range(20))


@on("server", "dump")
@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        ('{$set: {n: "$n"}}', "{upsert: false}", [{"k": "a", "n": 1, "x": 0}, {"k": "a", "x": 0}]),
        ('{$unset: {x: ""}}', "{multi: true}", [{"k": "a"}, {"k": "a"}, {"k": "b"}]),
        ('{n: "$n"}', "{replace: true}", [{"k": "a", "x": 0}, {"n": 1}]),
        ('{n: "$n"}', "{replace: true, upsert: true}", [{"k": "a", "x": 0}, {"n": 1}, {"n": 2}]),
    ],
)
def test_options(place, change, options, expected):
    place.add([{"_id": 1, "k": "a", "x": 0}, {"_id": 2, "k": "a", "x": 0}])
    place.run(pairs(place, [("a", 1), ("b", 2)]) + update('{k: "$k"}', change, "", "", options)).succeeds()
    assert place.contents() == expected


@on("server", "dump")
def test_an_empty_query_matches_every_document(place):
    place.add([{"_id": 1, "age": 20}, {"_id": 2}])
    place.run(place.numbers([1, 2]) + update("{}", "{$inc: {age: 1}}", "", "", "{multi: true}")).succeeds()
    assert place.documents() == [{"_id": 1, "age": 22}, {"_id": 2, "age": 2}]


def test_names_in_a_template(place):
    rows = place.load(
        [(1, "(x,2)", "[m#3]", "{(4),(5)}")], "id:int, t:(u:chararray, v:int), rest:map[int], b:{(w:int)}"
    )
    change = '{$set: {whole: "$t", member: "$v", key: "$m", absent: "$z", last: "$w", list: ["$id", "x$id"], b: "$b"}}'
    place.run(rows + update('{_id: "$id"}', change)).succeeds()
    filled = {"whole": {"u": "x", "v": 2}, "member": 2, "key": 3, "absent": None, "last": 5, "list": [1, "x$id"]}
    assert place.documents() == [{"_id": 1, **filled, "b": [{"w": 4}, {"w": 5}]}]


def test_a_schema_renames_and_casts_and_a_name_unwraps(place):
    rows = place.load([("07", "{(x),(y)}")], "p, q:{(r:chararray)}")
    store = update('{_id: "$n"}', '{$pushAll: {tags: "$tags"}}', "n:int, tags:{t:(tag:chararray)}", "tag")
    place.run(rows + 2 * store).succeeds()
    assert place.documents() == [{"_id": 7, "tags": ["x", "y", "x", "y"]}]


@on("server", "dump")
def test_a_null_key_is_a_warning(place):
    place.add([{"_id": 1}])
    for store in [BY_KEY, update('{k: "$k"}', '{$set: {n: "$n"}}')]:
        script = pairs(place, [("", 1)]) + store
        place.run(script, "--strict").fails('the key "k" is null')
        assert 'the key "k" is null in 1 row' in place.run(script).succeeds().stderr
    assert place.documents() == [{"_id": 1, "k": None, "n": 1}]


@on("server", "dump")
def test_rows_that_lack_a_key_do_not_overwrite_each_other(place):
    place.add([{"_id": 1, "k": "a"}, {"_id": 2, "x": 1}, {"_id": 3, "x": 2}], "in")
    place.run("a = LOAD @in;" + BY_KEY).fails('a row has no "k" to update by', "_id 2")
    rows = place.load([("", 1), ("", 2)], "u__id:int, n:int")
    place.run(rows + "STORE a INTO @out USING MongoStorage('update [_id]');").fails('a row has no "_id"')
    assert place.collections() == ["in"]


def count_inserts(place):
    return place.db.command("serverStatus")["opcounters"]["insert"]


COUNTING = update('{_id: "$k"}', '{$inc: {sum: "$n"}, $setOnInsert: {first: "$n"}}')


@pytest.mark.parametrize(
    ("keys", "store", "is_inserted"),
    [
        ("aabcdefg", BY_KEY, True),
        ("aabcdefg", COUNTING, True),
        ("abcdefga", COUNTING, False),
        ("abcdefgh", update('{_id: "$n", k: "$k"}', '{$set: {k: "h"}}'), False),
        ("abcdefgh", update('{_id: "$k"}', '{$push: {all: "$n"}}'), False),
    ],
)
def test_upserts_into_a_new_collection_leave_what_they_would_in_an_empty_one(place, keys, store, is_inserted):
    rows = [(key, n) for n, key in enumerate([*keys[:4], *range(1000), *keys[4:]])]
    script = pairs(place, rows) + store
    place.db.create_collection("other")
    place.run(script.replace("@out", "@other")).succeeds()
    before = count_inserts(place)
    place.run(script).succeeds()
    assert (count_inserts(place) - before > 1000) == is_inserted
    assert place.contents() == place.contents("other")
    assert place.db.out.index_information() == place.db.other.index_information()


LOOK_LIKE_CODE = [{"$ne": None}, {"$gt": ""}, {"$each": [1, 2]}, Regex(".*"), "$secret", "$$ROOT"]
BYSTANDER = {"_id": 0, "k": "secret", "secret": "secret", "list": ["secret", {"a": 1}]}


def with_values(place, values):
    place.add([BYSTANDER])
    place.add([{"_id": 1 + i, "v": value} for i, value in enumerate(values)], "in")
    return "a = LOAD @in AS (id:int, v);"


@on("server", "dump")
def test_data_in_a_query_selects_only_its_equals(place):
    load = with_values(place, LOOK_LIKE_CODE)
    place.run(load + update('{k: "$v"}', "{$set: {hit: true}}", "", "", "{upsert: false, multi: true}")).succeeds()
    assert place.documents() == [BYSTANDER]
    place.run(load + "a = FOREACH a GENERATE v AS k, id; STORE a INTO @out USING MongoStorage('multi [k]');").succeeds()
    assert place.documents()[0] == BYSTANDER
    assert [document["k"] for document in place.documents()[1:]] == LOOK_LIKE_CODE


@pytest.mark.parametrize(
    "query", ['{$or: [{k: "$v"}]}', '{list: {$elemMatch: {a: "$v"}}}', '{$expr: {$eq: ["$$ROOT.k", "$v"]}}']
)
def test_data_deep_in_a_query_stays_data(place, query):
    place.run(
        with_values(place, LOOK_LIKE_CODE) + update(query, "{$set: {hit: 1}}", "", "", "{upsert: false}")
    ).succeeds()
    assert place.documents() == [BYSTANDER]


def test_data_in_a_change_stays_data(place):
    change = '{$set: {last: "$v"}, $push: {pushed: "$v"}, $addToSet: {added: "$v"}, $pull: {list: "$v"}}'
    place.run(with_values(place, LOOK_LIKE_CODE) + update("{_id: 0}", change)).succeeds()
    assert place.documents() == [{**BYSTANDER, "last": "$$ROOT", "pushed": LOOK_LIKE_CODE, "added": LOOK_LIKE_CODE}]


@pytest.mark.parametrize(
    ("value", "query", "change", "phrase"),
    [
        (Regex(".*"), '{k: {$in: ["$v"]}}', "{$set: {hit: 1}}", "holds a pattern or an operator"),
        ([Regex(".*")], '{k: {$in: "$v"}}', "{$set: {hit: 1}}", "holds a pattern or an operator"),
        ({"list.0": 1}, "{_id: 0}", '{$set: "$v"}', "would act as a path"),
        (".*", '{k: {$regex: "$v"}}', "{$set: {hit: 1}}", "data would act as operators"),
        ("true", '{$where: "$v"}', "{$set: {hit: 1}}", "data would act as operators"),
        ("other", "{_id: 0}", '{$rename: {k: "$v"}}', "data would act as operators"),
        ({"or": 1}, "{_id: 0}", '{$bit: {n: "$v"}}', "data would act as operators"),
    ],
)
def test_data_that_cannot_be_kept_from_acting_is_refused(place, value, query, change, phrase):
    place.run(with_values(place, [value]) + update(query, change)).fails(phrase)
    assert place.documents() == [BYSTANDER]


@on("dump")
@pytest.mark.parametrize(
    ("store", "phrase"),
    [
        (update('{k: "$key"}', "{$inc: {n: 1}}"), '"key" does not exist'),
        (update('{k: "$k"}', "{n: 1}"), "{replace: true} replaces whole documents"),
        (update('{k: "$k"}', "{$inc: {n: 1}}", "", "", "{upsret: true}"), 'did you mean "upsert"?'),
        (update('{k: "$k"', "{$inc: {n: 1}}"), "the query"),
        (update('{k: "$k"}'), "takes a query and an update"),
        ("SET mpig.mongo.write replace;" + BY_KEY, "put SET mpig.mongo.write append;"),
        ("SET mpig.mongo.write overwrite;" + BY_KEY, 'must be "append" or "replace"'),
        ("STORE a INTO @out USING MongoStorage('update [key]');", 'no field is stored as the key "key"'),
        ("STORE a INTO @out USING MongoStorage('upsert [k]');", "an argument is 'update [key, ...]'"),
        (update('{k: "$k"}', '{$push: {n: "$n"}}'), '"$push" needs a server'),
        (update('{n: {$gt: "$n"}}', "{$inc: {n: 1}}"), 'the condition on "n" needs a server'),
        (update('{k: "$k"}', "{$inc: {a.b: 1}}"), '"a.b" needs a server'),
        (update('{k: "$k"}', "{$set: {n: 1}, $inc: {n: 1}}"), 'changes "n" twice'),
    ],
)
def test_mistakes_are_found_before_anything_is_written(place, store, phrase):
    place.run(pairs(place, [("a", 1)]) + store).fails(phrase)
    assert place.collections() == []


@on("dump")
def test_a_dump_refuses_a_repeated_id(place):
    place.add([{"_id": 1.0}])
    place.run(place.numbers([2, 1]) + "STORE a INTO @out;").fails("duplicate key, _id 1", "nothing was written")
    assert place.documents() == [{"_id": 1.0}]


@on("dump")
def test_a_damaged_document_is_not_updated(place):
    path = write_dump(place.target, f"{place.name}.out", [{"k": "a", "rest": 1}])
    damaged = path.read_bytes().replace(b"\x10rest", b"\x55rest")
    path.write_bytes(damaged)
    place.run(pairs(place, [("a", 1)]) + BY_KEY).fails("is damaged", "nothing was written")
    assert path.read_bytes() == damaged


KEYS = [1, 1.0, Int64(1), Decimal128("1.00"), 2.5, Decimal128("2.50"), 0.1, Decimal128("0.1"), Decimal128("0.10")]
KEYS += [0, -0.0, float("nan"), "1", "a", "A", None, True, {"x": 1}, {"x": 1.0}, {"y": 1}, 2**53 + 1, float(2**53)]
KEYS += [-50, Decimal128("-5E+1"), 50.0, Decimal128("NaN"), Decimal128("-0E-9"), float("-inf"), Decimal128("-Inf")]


@pytest.mark.parametrize("options", ["", "{multi: true}", "{upsert: false}"])
def test_a_dump_is_updated_as_a_server_is(place, options):
    rng = random.Random(options)
    amounts = [1, -3, 2**31 - 1, Int64(5), 0.5]
    old = [{"_id": i, "k": rng.choice(KEYS), "sum": rng.choice(amounts), "x": 1} for i in range(15)] + [{"_id": 15}]
    rows = [{"_id": i, "k": rng.choice(KEYS), "n": rng.choice(amounts)} for i in range(100, 250)]
    change = '{$inc: {sum: "$n"}, $set: {last: "$id"}, $unset: {x: 1}, $setOnInsert: {_id: "$id"}}'
    results = []
    for each in [place, InDump(place.folder, place.name)]:
        each.add(old)
        each.add(rows, "in")
        each.run("a = LOAD @in AS (id, k, n);" + update('{k: "$k"}', change, "", "", options)).succeeds()
        results.append([sorted((key, type(value), repr(value)) for key, value in d.items()) for d in each.documents()])
    assert results[1] == results[0]
