"""Servers on the loopback address for remote files, and a way to run mpig that knows of no others."""

import collections
import contextlib
import email.utils
import http.client
import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from support import bare_environment, finish, start_mpig
from task_support import divided_output, split_size, waiting_job

KEY, SECRET = "pigs", "s3cret/0ink+0ink"
Request = collections.namedtuple("Request", "command file query headers")
COUNT = "a = LOAD '{}'; b = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a); DUMP b;"
COPY = "a = LOAD '{}'; STORE a INTO '{}';"


def numbered_lines(size):
    """Lines that all differ, so that a range out of place shows."""
    return b"".join(b"%09d\t%s\n" % (i, b"x" * 245) for i in range(size // 256))


class Mpig:
    """Runs in `folder`, which is also its home. Of the caller's keys, proxies and endpoints it gets none."""

    def __init__(self, folder, endpoint):
        self.folder = folder
        self.variables = bare_environment(folder, AWS_ENDPOINT_URL=endpoint)

    def start(self, script, *options):
        assert urlsplit(self.variables["AWS_ENDPOINT_URL"]).hostname == "127.0.0.1"
        how = {"cwd": self.folder, "env": self.variables, "stdin": subprocess.PIPE, "encoding": None}
        return start_mpig("--threads", "4", *options, "-e", script, **how)

    @staticmethod
    def finish(process):
        code, output, message = finish(process)
        assert b"0ink" not in output + message, message
        return code, output, message.decode()

    def __call__(self, script, *options):
        code, output, message = self.finish(self.start(script, *options))
        assert code == 0, message
        return output

    def read_in_splits(self, location, size):
        """The bytes, and how many splits they came from."""
        script = split_size(size) + COPY.format(location, "-")
        text, counts = divided_output(script, cwd=self.folder, env=self.variables)
        return text.encode(), counts[0]

    def job(self, script):
        return waiting_job(script, cwd=self.folder, env=self.variables)

    def fails(self, script, *options):
        code, _, message = self.finish(self.start(script, *options))
        assert 0 < code < 128, message
        return message


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # mpig hangs up on what it no longer wants.
            super().handle()

    def log_message(self, *arguments):
        pass

    def dispatch(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.query = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        self.file = unquote(urlsplit(self.path).path.encode("latin-1"))  # Hadoop leaves UTF-8 unescaped.
        self.server.requests.append(Request(self.command, self.file, self.query, self.headers))
        if not self.server.interfere(self):
            self.server.answer(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = dispatch

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.server.sent.append(len(body))
        self.wfile.write(body)
        return True

    def hang_up(self):
        self.close_connection = True
        return True


class Server(ThreadingHTTPServer):
    """Keeps its `requests`. A test may set `interfere`, which returns true if it has dealt with one."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.requests, self.sent = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def interfere(self, request):
        return False

    def fail_next(self, count, fault, when=lambda request: True):
        """Lets `fault` deal with the next `count` requests that `when` picks."""
        chances = iter(range(count))
        self.interfere = lambda request: when(request) and next(chances, None) is not None and fault(request)


class WebServer(Server):
    def __init__(self, root):
        super().__init__()
        self.root = root
        self.serves_ranges = True

    def answer(self, request):
        path = self.root / request.file.lstrip("/")
        if not path.is_file():
            return request.reply(404)
        size = path.stat().st_size
        headers = {"Last-Modified": email.utils.formatdate(int(path.stat().st_mtime), usegmt=True)}
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))
        if not asked or not self.serves_ranges:
            return request.reply(200, path.read_bytes(), headers)
        first, last = int(asked[1]), min(int(asked[2]), size - 1)
        if first >= size:
            return request.reply(416, headers={"Content-Range": f"bytes */{size}"})
        with path.open("rb") as file:
            file.seek(first)
            return request.reply(
                206, file.read(last + 1 - first), {**headers, "Content-Range": f"bytes {first}-{last}/{size}"}
            )


class Relay(Server):
    """Stands in front of a real server, so that its requests can be seen and disturbed."""

    def __init__(self, host):
        super().__init__()
        self.behind = host

    def forward(self, request):
        with contextlib.closing(http.client.HTTPConnection(self.behind)) as connection:
            headers = {name: value for name, value in request.headers.items() if name != "Expect"}
            connection.request(request.command, request.path, request.body, headers)
            response = connection.getresponse()
            dropped = ("Transfer-Encoding", "Connection", "Server", "Date")
            return (
                response.status,
                response.read(),
                [header for header in response.getheaders() if header[0] not in dropped],
            )

    def answer(self, request):
        request.reply(*self.forward(request))


class WebHdfs(Server):
    """A name node and data node in one, by Hadoop's WebHDFS REST API. A page of a listing has two entries."""

    PREFIX = "/webhdfs/v1"

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.location = f"webhdfs://{self.host}"
        self.has_pages = True

    @staticmethod
    def send_json(request, value, status=200):
        return request.reply(status, json.dumps(value, indent=2).encode(), {"Content-Type": "application/json"})

    def send_exception(self, request, status, java_class, message):
        exception = {"exception": java_class.split(".")[-1], "javaClassName": java_class, "message": message}
        return self.send_json(request, {"RemoteException": exception}, status)

    @staticmethod
    def status_of(path, suffix):
        status, is_folder = path.stat(), path.is_dir()
        return {
            "accessTime": 0,
            "blockSize": 0 if is_folder else 1 << 27,
            "fileId": status.st_ino,
            "group": "supergroup",
            "length": 0 if is_folder else status.st_size,
            "modificationTime": status.st_mtime_ns // 1_000_000,
            "owner": "hdfs",
            "pathSuffix": suffix,
            "permission": "755",
            "replication": 0 if is_folder else 1,
            "type": "DIRECTORY" if is_folder else "FILE",
        }

    def answer(self, request):
        name, query = request.file[len(self.PREFIX) :], {key.lower(): value for key, value in request.query.items()}
        path, operation = self.root / name.lstrip("/"), query["op"]
        if not path.exists():
            return self.send_exception(request, 404, "java.io.FileNotFoundException", f"File does not exist: {name}")
        if operation == "GETFILESTATUS":
            return self.send_json(request, {"FileStatus": self.status_of(path, "")})
        if operation == "OPEN" and "namenoderpcaddress" not in query:
            at_data_node = (
                f"{self.url}{quote(request.file)}?{urlencode({**request.query, 'namenoderpcaddress': self.host})}"
            )
            return request.reply(307, headers={"Location": at_data_node})
        if operation == "OPEN":
            with path.open("rb") as file:
                file.seek(int(query.get("offset", 0)))
                return request.reply(
                    200, file.read(int(query.get("length", -1))), {"Content-Type": "application/octet-stream"}
                )
        if operation == "LISTSTATUS" or (operation == "LISTSTATUS_BATCH" and self.has_pages):
            names = sorted(name for name in os.listdir(path) if name > query.get("startafter", ""))
            statuses = [self.status_of(path / name, name) for name in names]
            if operation == "LISTSTATUS":
                return self.send_json(request, {"FileStatuses": {"FileStatus": statuses}})
            page = {"FileStatuses": {"FileStatus": statuses[:2]}}
            return self.send_json(
                request, {"DirectoryListing": {"partialListing": page, "remainingEntries": len(statuses[2:])}}
            )
        message = f'Invalid value for webhdfs parameter "op": {operation}'
        return self.send_exception(request, 400, "java.lang.IllegalArgumentException", message)
