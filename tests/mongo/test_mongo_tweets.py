"""The three analyses of tweets in examples/, from a dump and from a server."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from mongo_support import Run, location, operations, read_dump
from support import ROOT, generate, mpig_output

COUNT = 300
NAME = "twitter.tweets"


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dump")
    generate("tweets.py", folder / "twitter/tweets.bson", "--count", COUNT)
    return folder


@pytest.fixture(scope="module")
def tweets(dump):
    return read_dump(dump, NAME)


@pytest.fixture(scope="module")
def collection(server, tweets):
    server.client.twitter.tweets.insert_many(tweets)
    yield server.client.twitter.tweets
    server.client.drop_database("twitter")


@pytest.fixture(params=["dump", "server"])
def target(request, dump, monkeypatch):
    monkeypatch.chdir(ROOT)  # The examples register their functions by a path from there.
    if request.param == "dump":
        return dump
    request.getfixturevalue("collection")
    return request.getfixturevalue("server").uri()


def run_example(target, name, *options):
    return Run(target, ROOT / "examples" / f"{name}.pig", *options).succeeds()


def quickly(target, option, *more):
    return mpig_output("--mongo", target, *more, option, location(NAME))


def test_characterize_collection(target, tweets, tmp_path):
    run_example(target, "characterize_collection", "-p", f"OUTPUT={tmp_path}/fields")
    lines = (tmp_path / "fields" / "part-r-00000.json").read_text().splitlines()
    fields = {row["field"]: (row["distinct_values"], row["commonest"]) for row in map(json.loads, lines)}

    tags = Counter(tag["text"] for tweet in tweets for tag in tweet["entities"]["hashtags"])
    commonest = sorted(tags.items(), key=lambda item: (-item[1], item[0]))[:5]
    assert fields["entities.hashtags[].text"] == (
        len(tags),
        [{"value": text, "type": "chararray", "count": count} for text, count in commonest],
    )
    profile = map(json.loads, quickly(target, "--profile", "--format", "json").splitlines())
    assert fields == {row["path"]: (row["distinct"], row["commonest"]) for row in profile}


def test_schema_generator(target):
    (schema,) = run_example(target, "schema_generator").rows
    assert "coordinates:{(item:double)}" in schema
    assert "retweet_count:bytearray" in schema
    statement = re.sub(r"--.*|\s", "", quickly(target, "--schema").partition(" AS ")[2])
    assert statement == schema.replace(" ", "") + ";"


def test_hourly_coffee_tweets(target, tweets):
    hours = Counter(
        (datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y") + timedelta(seconds=offset)).hour
        for tweet in tweets
        if "coffee" in tweet["text"].lower() and (offset := tweet["user"]["utc_offset"]) is not None
    )
    assert len(hours) > 5
    assert run_example(target, "hourly_coffee_tweets").rows == [f"({hour},{hours[hour]})" for hour in sorted(hours)]


def test_hourly_coffee_tweets_fetches_only_its_fields(server, collection):
    with operations(collection) as reads:
        run_example(server.uri(), "hourly_coffee_tweets")
    projections = [read["command"]["projection"] for read in reads if "find" in read["command"]]
    assert set().union(*projections) - {"_id"} == {"text", "created_at", "user.utc_offset"}
