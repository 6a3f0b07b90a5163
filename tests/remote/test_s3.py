"""s3:// locations, against MinIO. mpig reaches it through a relay, and boto3 checks what is there."""

import gzip
import itertools
import json
import os
import signal
import ssl
import subprocess
import threading

import boto3
import botocore.config
import botocore.handlers
import pytest
from remote_support import COPY, COUNT, KEY, SECRET, Mpig, Relay, numbered_lines
from support import ROOT, free_port, generate, tool, wait_for, write_files

LARGE = numbered_lines(17 << 20)  # Three parts of an upload.
SPLIT = "a = LOAD 'in'; STORE a INTO '{0}' USING org.apache.pig.piggybank.storage.MultiStorage('{0}', '0');"
bucket_numbers = itertools.count()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("minio"), free_port()
    variables = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command = [tool("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    config = botocore.config.Config(proxies={}, retries={"max_attempts": 0}, region_name="us-east-1")
    client = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=config,
    )
    # With this header on an empty body, boto3 and MinIO wait for each other.
    client.meta.events.unregister("before-call.s3", botocore.handlers.add_expect_header)

    def is_ready():
        assert server.poll() is None, "minio did not start"
        try:
            return client.list_buckets()
        except (botocore.exceptions.ConnectionError, botocore.exceptions.ClientError):
            return False

    with subprocess.Popen(command, env={**variables, "HOME": str(folder)}, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(is_ready, "minio")
            yield client
        finally:
            server.kill()


class Bucket:
    def __init__(self, client):
        self.client, self.name = client, f"bucket{next(bucket_numbers)}"
        client.create_bucket(Bucket=self.name)
        self.earlier_uploads = set()
        self.earlier_uploads = self.uploads()

    def __str__(self):
        return f"s3://{self.name}"

    def put(self, contents):
        for key, data in contents.items():
            self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def contents(self):
        keys = [entry["Key"] for entry in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])]
        return {key: self.client.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}

    def uploads(self):
        """MinIO lists those of every bucket, so the ones from before this bucket are left out."""
        listed = self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])
        return {upload["UploadId"] for upload in listed} - self.earlier_uploads


@pytest.fixture
def bucket(client):
    return Bucket(client)


@pytest.fixture
def relay(client):
    with Relay(client.meta.endpoint_url.removeprefix("http://")) as relay:
        yield relay


@pytest.fixture
def keyless(tmp_path, relay):
    write_files(tmp_path, {"in": b"fig\t3\nplum\t8\n"})
    return Mpig(tmp_path, relay.url)


@pytest.fixture
def mpig(keyless):
    keyless.variables.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET)
    return keyless


def s3_error(request, status, code):
    return request.reply(status, f"<Error><Code>{code}</Code><Message>as the test asked</Message></Error>".encode())


def test_scripts_are_imported_and_run(mpig, bucket):
    bucket.put(
        {
            "lib/first.pig": b"IMPORT 'beside.pig'; DEFINE first(a) RETURNS b { $b = LIMIT $a 1; };",
            "lib/beside.pig": b"DEFINE names(a) RETURNS b { $b = FOREACH $a GENERATE $0; };",
            "step.pig": b"shown = LOAD '$FROM'; DUMP shown;",
            "step.params": b"FROM=in",
        }
    )
    script = f"IMPORT '{bucket}/lib/first.pig'; IMPORT 'beside.pig'; a = LOAD 'in'; b = first(a); c = names(b); DUMP c;"
    assert mpig(script, f"-Dpig.import.search.path={bucket}/absent,{bucket}/lib") == b"(fig)\n"
    assert mpig(f"exec -param_file {bucket}/step.params {bucket}/step.pig") == b"(fig,3)\n(plum,8)\n"
    assert f"{bucket}/absent.pig" in mpig.fails(f"run {bucket}/absent.pig")


def test_folders_globs_odd_names_and_markers(mpig, bucket):
    bucket.put({"logs/a b+c%20&=é?#": b"1\n", "logs/b/": b"", "logs/b/c.gz": gzip.compress(b"2\n"), "logs/b.x": b"3\n"})
    bucket.put({"logs/b_$folder$": b"", "logs/_temporary/x": b"0\n", "logs/empty": b"", "logs2/z": b"4\n"})
    assert mpig(COPY.format(f"{bucket}/logs", "-")) == b"1\n2\n3\n"
    assert mpig(COPY.format(f"s3n://{bucket.name}//logs?/,s3a://{bucket.name}/logs/{{b/*,a*}}", "-")) == b"4\n1\n2\n"
    assert "does not exist" in mpig.fails(COUNT.format(f"{bucket}/log"))
    assert "no file matches" in mpig.fails(COUNT.format(f"{bucket}/logs/z*"))
    assert "NoSuchBucket" in mpig.fails(COUNT.format("s3://absent/logs"))


def test_a_listing_has_pages(keyless, bucket, relay):
    """The bucket is public, so that the relay can ask for short pages without breaking a signature."""

    def shorten_page(request):
        if "list-type" in request.query and "max-keys" not in request.query:
            request.path += "&max-keys=2"

    grant = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    grant["Resource"] = [f"arn:aws:s3:::{bucket.name}", f"arn:aws:s3:::{bucket.name}/*"]
    bucket.client.put_bucket_policy(
        Bucket=bucket.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [grant]})
    )
    bucket.put({f"many/{i} +/part": b"%d\n" % i for i in range(5)})
    relay.interfere = shorten_page
    assert keyless(COPY.format(f"{bucket}/many,{bucket}/many/*/part", "-")) == b"0\n1\n2\n3\n4\n" * 2
    assert sum("continuation-token" in request.query for request in relay.requests) >= 4


def test_a_filter_skips_folders(mpig, bucket, relay):
    bucket.put({f"c/year={year}/month={month}/part": b"%d\n" % month for year in (11, 12, 13) for month in (1, 2)})
    assert mpig(f"a = LOAD '{bucket}/c' AS (n); b = FILTER a BY year == 12 AND month > 1; DUMP b;") == b"(2,12,2)\n"
    assert [request.file for request in relay.requests if "Range" in request.headers] == [
        f"/{bucket.name}/c/year=12/month=2/part"
    ]
    assert not any("year=13" in request.query.get("prefix", "") for request in relay.requests)


def test_store_and_load_with_a_schema(mpig, bucket):
    script = f"""a = LOAD 'in' AS (name:chararray, n:int);
                 STORE a INTO '{bucket}/out.gz' USING PigStorage(',', '-schema');
                 b = LOAD 's3a://{bucket.name}/out.gz/part*' USING PigStorage(',');
                 c = FOREACH b GENERATE n + 1; DUMP c;"""
    assert mpig(script) == b"(4)\n(9)\n"
    stored = bucket.contents()
    assert list(stored) == [f"out.gz/{name}" for name in (".pig_header", ".pig_schema", "_SUCCESS", "part-m-00000.gz")]
    assert gzip.decompress(stored["out.gz/part-m-00000.gz"]) == b"fig,3\nplum,8\n"
    assert os.listdir(mpig.folder) == ["in"]


@pytest.mark.parametrize("function", ["CSV()", "JsonStorage()", "AvroStorage()", "BinStorage()"])
def test_other_formats(mpig, bucket, function):
    script = f"""a = LOAD 'in' AS (name:chararray, n:int); STORE a INTO '{bucket}/out' USING {function};
                 b = LOAD '{bucket}/out' USING {function.replace("JsonStorage", "JsonLoader")}; DUMP b;"""
    assert mpig(script) == b"(fig,3)\n(plum,8)\n"


def test_a_large_file_goes_in_parts_and_comes_in_ranges(mpig, bucket, relay):
    write_files(mpig.folder, {"in": LARGE})
    relay.fail_next(
        2, lambda request: s3_error(request, 503, "SlowDown"), lambda request: "partNumber" in request.query
    )
    mpig(COPY.format("in", f"{bucket}/out"))
    assert {request.query.get("partNumber") for request in relay.requests} == {None, "1", "2", "3"}
    assert bucket.contents() == {"out/_SUCCESS": b"", "out/part-m-00000": LARGE}
    assert mpig(COPY.format(f"{bucket}/out", "-")) == LARGE
    assert sum("Range" in request.headers for request in relay.requests) == 6


def test_an_existing_output_is_refused_unless_overwritten(mpig, bucket):
    old = {"out/_SUCCESS": b"", "out/part-r-00007": b"old\n", "outer": b"kept\n"}
    bucket.put(old)
    assert "already exists" in mpig.fails(COPY.format("in", f"{bucket}/out"))
    assert "already exists" in mpig.fails(COPY.format("in", f"{bucket}/outer"))
    assert bucket.contents() == old
    mpig(f"a = LOAD 'in'; STORE a INTO '{bucket}/out' USING PigStorage(',', '-overwrite true');")
    assert bucket.contents() == {"out/_SUCCESS": b"", "out/part-m-00000": b"fig,3\nplum,8\n", "outer": b"kept\n"}


@pytest.mark.parametrize(
    ("is_large", "status", "when"),
    [
        (True, 507, lambda request: request.query.get("partNumber") == "2"),
        (True, 200, lambda request: request.command == "POST" and "uploadId" in request.query),
        (False, 507, lambda request: request.command == "PUT" and request.file.endswith("_SUCCESS")),
    ],
)
def test_a_store_that_the_server_fails_leaves_nothing(mpig, bucket, relay, is_large, status, when):
    if is_large:
        write_files(mpig.folder, {"in": LARGE[: 9 << 20]})
    relay.fail_next(1, lambda request: s3_error(request, status, "StorageFull"), when)
    assert "StorageFull" in mpig.fails(COPY.format("in", f"{bucket}/out"))
    assert not bucket.contents() and not bucket.uploads()


def test_a_completion_whose_reply_is_lost_is_not_taken_for_a_failure(mpig, bucket, relay):
    write_files(mpig.folder, {"in": LARGE[: 9 << 20]})
    relay.fail_next(
        1,
        lambda request: relay.forward(request) and request.hang_up(),
        lambda request: request.command == "POST" and "uploadId" in request.query,
    )
    mpig(COPY.format("in", f"{bucket}/out"))
    assert bucket.contents() == {"out/_SUCCESS": b"", "out/part-m-00000": LARGE[: 9 << 20]}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_a_store_that_is_stopped_leaves_no_object(mpig, bucket, relay, signal_number):
    process = mpig.start(COPY.format("-", f"{bucket}/out"))
    process.stdin.write(LARGE[: 10 << 20])
    process.stdin.flush()
    wait_for(lambda: any("partNumber" in request.query for request in relay.requests), "a part")
    process.send_signal(signal_number)
    assert mpig.finish(process)[0] in (130, -signal.SIGKILL)
    assert not bucket.contents()
    assert bool(bucket.uploads()) == (signal_number == signal.SIGKILL)


def test_several_files_cut_short_by_a_kill_cannot_be_loaded(mpig, bucket, relay):
    is_over = threading.Event()
    relay.fail_next(1, lambda request: is_over.wait(120) and request.hang_up(), lambda request: "plum" in request.file)
    process = mpig.start(SPLIT.format(f"{bucket}/out"))
    wait_for(lambda: any("fig" in key for key in bucket.contents()), "the first file")
    process.kill()
    mpig.finish(process)
    is_over.set()
    assert "out/_SUCCESS" not in bucket.contents()
    for location in ("out", "out/*"):
        assert "has not finished" in mpig.fails(COUNT.format(f"{bucket}/{location}"))
    assert mpig(f"rmf {bucket}/out;" + SPLIT.format(f"{bucket}/out") + COUNT.format(f"{bucket}/out")) == b"(2)\n"


def test_places_for_keys(keyless, bucket, relay):
    bucket.put({"a": b"1\n"})
    count = COUNT.format(f"{bucket}/a")
    assert "no keys were found" in keyless.fails(count)
    assert keyless(COUNT.format(f"s3n://{KEY}:{SECRET}@{bucket.name}/a")) == b"(1)\n"
    assert keyless(f"SET fs.s3a.access.key '{KEY}'; SET fs.s3a.secret.key '{SECRET}'; {count}") == b"(1)\n"
    profiles = f"""\ufeff[default]\r\naws_access_key_id=nobody\r\naws_secret_access_key=0ink\r\n
        # Mine\r\n[ work ]\r\naws_access_key_id = {KEY}\r\nAWS_SECRET_ACCESS_KEY = {SECRET} \r\n"""
    write_files(
        keyless.folder, {".aws/credentials": profiles.encode(), ".aws/config": b"[profile work]\nregion = eu-west-3\n"}
    )
    assert "InvalidAccessKeyId" in keyless.fails(count)
    keyless.variables["AWS_PROFILE"] = "work"
    assert keyless(count) == b"(1)\n"
    assert "/eu-west-3/s3/" in relay.requests[-1].headers["Authorization"]
    keyless.variables["AWS_PROFILE"] = "absent"
    assert "which does not exist" in keyless.fails(count)


def test_a_session_token_and_the_buckets_region_are_signed(mpig, bucket, relay):
    mpig.variables["AWS_SESSION_TOKEN"] = "t0ink"
    relay.fail_next(1, lambda request: request.reply(301, headers={"x-amz-bucket-region": "eu-north-1"}))
    mpig.fails(COUNT.format(f"{bucket}/a"))
    headers = relay.requests[-1].headers
    assert headers["x-amz-security-token"] == "t0ink"
    assert "/eu-north-1/s3/" in headers["Authorization"] and "x-amz-security-token" in headers["Authorization"]


def test_a_certificate_must_be_trusted(mpig, bucket, relay):
    bucket.put({"a": b"1\n"})
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", *subject]
    subprocess.run(command, cwd=mpig.folder, capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(mpig.folder / "cert", mpig.folder / "key")
    secure = Relay(relay.behind)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        mpig.variables["AWS_ENDPOINT_URL"] = f"https://{secure.host}"
        assert "certificate" in mpig.fails(COUNT.format(f"https://{secure.host}/a"))
        assert "certificate" in mpig.fails(COUNT.format(f"{bucket}/a"))
        mpig.variables["AWS_CA_BUNDLE"] = "cert"
        assert mpig(COUNT.format(f"{bucket}/a")) == b"(1)\n"


def test_no_message_shows_a_secret(keyless, bucket):
    """Every run is searched for it. These are the ones that have most cause to show it."""
    url = f"s3n://{KEY}:{SECRET}@{bucket.name}"
    assert "SignatureDoesNotMatch" in keyless.fails(COUNT.format(f"s3://{KEY}:bad/0ink@{bucket.name}/a"))
    assert "does not exist" in keyless.fails(f"SET fs.s3n.awsSecretAccessKey '{SECRET}'; DUMP x;")
    assert "already exists" in keyless.fails(COPY.format("in", f"{url}/out") + " exec; STORE a INTO '" + url + "/out';")
    script = f"""a = LOAD '{url}/out' USING PigStorage('\\t', '-tagPath') AS (path, n:int);
                 EXPLAIN a; DUMP a; ls {url}/out; fs -rmr {url}/out"""
    assert f"Deleted s3n://{bucket.name}/out".encode() in keyless(script)


def test_commands(mpig, bucket):
    write_files(mpig.folder, {"tree/a": b"1\n", "tree/sub/b": b"22\n"})
    mpig(f"copyFromLocal tree {bucket}/x; cp in {bucket}/y/; mv {bucket}/x/sub {bucket}/z; mkdir {bucket}/new")
    mpig(f"fs -touchz {bucket}/done; fs -appendToFile in {bucket}/x/a")
    mpig(f"fs -test -d {bucket}/new; fs -test -z {bucket}/done")
    fruit = b"fig\t3\nplum\t8\n"
    assert bucket.contents() == {"done": b"", "new/": b"", "x/a": b"1\n" + fruit, "y/in": fruit, "z/b": b"22\n"}
    listed = "".join(
        f"{bucket}/{line}\n" for line in ["done<r 1>\t0", *(f"{name}\t<dir>" for name in ("new", "x", "y", "z"))]
    )
    assert mpig(f"ls {bucket}").decode() == listed
    assert mpig(f"fs -du -s {bucket}").decode() == f"31  31  {bucket}\n"
    assert mpig(f"fs -count {bucket}/z").decode().split() == ["1", "1", "3", f"{bucket}/z"]
    assert mpig(f"fs -getmerge {bucket}/[yz] all; copyToLocal {bucket}/z back; cat all back/b") == fruit + b"22\n22\n"
    assert "whole bucket" in mpig.fails(f"rmf {bucket}/")
    assert "all of a bucket" in mpig.fails(f"rmf {bucket}/*")
    assert "into itself" in mpig.fails(f"mv {bucket}/x s3n://{bucket.name}/x/inner")
    assert "not an empty folder" in mpig.fails(f"fs -rmdir {bucket}/x")
    mpig(f"fs -rmdir {bucket}/new; rmf {bucket}/[xy] {bucket}/absent; fs -rm {bucket}/done")
    assert list(bucket.contents()) == ["z/b"]


def test_a_dump_stands_in_for_a_server(mpig, bucket):
    bucket.put({"dump/shop/a+b%2F.bson.gz": gzip.compress(b"\x0c\0\0\0\x10n\0\7\0\0\0\0")})
    script = "a = LOAD 'mongodb://host/shop.a b%2F' AS (n); DUMP a;"
    assert mpig(script, "--mongo", f"{bucket}/dump") == b"(7)\n"
    assert 'did you mean "shop"?' in mpig.fails(script.replace("shop", "shops"), "--mongo", f"{bucket}/dump")


def test_characterize_collection_stores_the_same_as_to_a_folder(mpig, bucket, tmp_path):
    generate("tweets.py", tmp_path / "dump/twitter/tweets.bson", "--count", 20)
    script = (ROOT / "examples" / "characterize_collection.pig").read_text()
    for output in ["fields", f"{bucket}/fields"]:
        mpig(script, "--mongo", "dump", "--remap", f"examples={ROOT}/examples", "-p", f"OUTPUT={output}")
    stored = bucket.contents()["fields/part-r-00000.json"]
    assert stored == (tmp_path / "fields" / "part-r-00000.json").read_bytes()
    assert json.loads(stored.splitlines()[0])["distinct_values"] == 20


def test_a_command_is_given_files_from_a_bucket(mpig, bucket):
    bucket.put({"tools/pick": b"#!/bin/sh\ngrep -f wanted\n", "lists/v2": b"plum\n"})
    define = f"DEFINE picker `pick` SHIP('{bucket}/tools/pick') CACHE('{bucket}/lists/v2#wanted');"
    assert mpig(f"{define} a = STREAM (LOAD 'in') THROUGH picker; DUMP a;") == b"(plum,8)\n"


def test_a_rehearsal_leaves_the_bucket_alone(mpig, bucket):
    before = {"out/part-m-00000": b"stale\n"}
    bucket.put(before)
    store = f"a = LOAD 'in'; STORE a INTO '{bucket}/out';"
    script = f"rmf {bucket}/out\ncp in {bucket}/copy\n{store} b = LOAD '{bucket}/out'; DUMP b;"
    assert mpig(script, "--rehearse") == b"(fig,3)\n(plum,8)\n"
    assert "already exists" in mpig.fails(store, "--rehearse")
    assert bucket.contents() == before
    assert not bucket.uploads()


def test_splits(mpig, bucket):
    bucket.put({"in/a": b"1\n", "in/b": b"2\n", "in/c": LARGE})
    assert mpig.read_in_splits(f"{bucket}/in", 6 << 20) == (b"1\n2\n" + LARGE, 4)


@pytest.fixture
def two_parts(tmp_path, mpig):
    """The setting under which "in" is two splits."""
    (tmp_path / "in").unlink()
    write_files(tmp_path, {"in/a": b"fig\t3\n", "in/b": b"plum\t8\n"})
    return "SET pig.splitCombination false;"


@pytest.mark.parametrize(
    ("script", "parts"),
    [
        (COPY.format("in", "{0}"), {"out/part-m-00000": b"fig\t3\n", "out/part-m-00001": b"plum\t8\n"}),
        (SPLIT, {"out/fig/fig-0000": b"fig\t3\n", "out/plum/plum-0001": b"plum\t8\n"}),
        ("a = LOAD 'in'; b = FILTER a BY false; STORE b INTO '{0}';", {f"out/part-m-0000{n}": b"" for n in (0, 1)}),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_tasks_send_their_parts_and_the_driver_completes_or_aborts_them(
    mpig, bucket, two_parts, script, parts, is_committed
):
    with mpig.job(two_parts + script.format(f"{bucket}/out")) as job:
        assert len(job.tasks) == 2
        first, second = job.attempt_all(), job.attempt_all()
        assert len(bucket.uploads()) == 2 * len(parts)
        assert all(key.startswith(".") for key in bucket.contents())
        job.commit([first[0], second[1]]) if is_committed else job.end()
        assert "has ended" in job.failing_attempt(0)
    assert bucket.contents() == ({**parts, "out/_SUCCESS": b""} if is_committed else {})
    assert not bucket.uploads()


def test_a_task_sends_a_long_part_with_the_keys_of_the_drivers_profile(keyless, bucket):
    profile = f"[default]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    write_files(keyless.folder, {"large": LARGE, ".aws/credentials": profile.encode()})
    with keyless.job(COPY.format("large", f"{bucket}/out")) as job:
        job.commit(job.attempt_all())
    assert bucket.contents() == {"out/_SUCCESS": b"", "out/part-m-00000": LARGE}


def test_workers_get_no_keys_that_the_script_does_not_need(mpig):
    with mpig.job(COPY.format("in", "out")) as job:
        assert SECRET.encode() not in (job.folder / "0").read_bytes()


def test_rows_go_through_a_driver_that_may_write_only_the_output(mpig, bucket, relay, two_parts):
    relay.interfere = lambda request: "/.mpig-" in request.file and s3_error(request, 403, "AccessDenied")
    with mpig.job(two_parts + COPY.format("in", f"{bucket}/out")) as job:
        job.commit(job.attempt_all())
    assert bucket.contents() == {"out/_SUCCESS": b"", "out/part-m-00000": b"fig\t3\nplum\t8\n"}


def test_a_table_in_a_bucket(mpig, bucket, relay):
    bucket.put({"t/p=1/a": b"old\n", "t/p=2/a": b"kept\n"})
    create = f"CREATE EXTERNAL TABLE t (s STRING) PARTITIONED BY (p INT) LOCATION '{bucket}/t'; MSCK REPAIR TABLE t"
    mpig(create, "--hive")
    mpig("INSERT INTO t PARTITION (p = 2) VALUES ('more')", "--hive")
    overwrite, select = "INSERT OVERWRITE TABLE t VALUES ('new', 1), ('new', 3)", "SELECT * FROM t ORDER BY p, s"
    before = bucket.contents()
    relay.interfere = lambda r: r.command == "PUT" and "/p%3D3/0" in r.path and s3_error(r, 403, "AccessDenied")
    mpig.fails(overwrite, "--hive")
    assert bucket.contents() == before
    relay.interfere = lambda request: False
    assert mpig(f"{overwrite}; {select}; DROP TABLE t", "--hive") == b"new\t1\nkept\t2\nmore\t2\nnew\t3\n"
    assert sorted(bucket.contents().values()) == [b"kept\n", b"more\n", b"new\n", b"new\n"]
