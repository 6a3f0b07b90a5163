"""Runs the examples of every page, and follows its links. README.md beside this file gives the rules."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pexpect
import pytest
from mongo_support import Server, running
from support import MPIG, ROOT, TIME_LIMIT_S, bare_environment, tool, write_files

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "tests/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.M)
SCRIPT_NAMES = {"pig": "example.pig", "sql": "example.hql"}
PROMPT = r"(?:mpig|hive)> |  \.\.\. "


@dataclass
class Block:
    place: str
    language: str
    options: dict
    text: str


def blocks_of(page):
    text, blocks = page.read_text(encoding="utf-8"), []
    for found in FENCED.finditer(text):
        language, *words = found[2].split() or [""]
        line = text.count("\n", 0, found.start()) + 1
        options = dict(word.partition("=")[::2] for word in words)
        block = Block(f"{page.name}:{line}", language, options, re.sub(f"(?m)^{found[1]}", "", found[3]))
        if "continued" in options:
            next(earlier for earlier in reversed(blocks) if earlier.language == language).text += block.text
        else:
            blocks.append(block)
    return blocks


def blurred(output):
    """Without what differs between runs: times, and so the widths of columns."""
    output = re.sub(r"\b[\d.]+ m?s\b", "TIME", output.replace("\r", ""))
    return "\n".join(" ".join(line.split()) for line in output.strip().splitlines())


def check_output(place, expected, output):
    pattern = ".*".join(map(re.escape, blurred(expected).split("...")))
    assert re.fullmatch(pattern, blurred(output), re.S), f"{place} shows\n{expected}\nbut the output is\n{output}"


class Reader:
    """Follows one page, in a folder that looks like the project's."""

    def __init__(self, folder, page, mongo):
        self.folder = folder
        for name in ["examples", "bench"]:
            shutil.copytree(ROOT / name, folder / name)
        (folder / "build").mkdir()
        (folder / "build/mpig").symlink_to(MPIG)
        self.env = bare_environment(folder, MPIG_MONGO=mongo, TERM="dumb", PAGER="", LANG="C.UTF-8")
        self.env["PATH"] = f"{folder}/build:{Path(sys.executable).parent}:{self.env['PATH']}"
        if (set_up := ROOT / "tests/docs" / f"{page.stem}.sh").exists():
            variables = self.succeed(set_up.name, f"source {shlex.quote(str(set_up))} &>set-up.log; env -0")
            self.env = dict(entry.split("=", 1) for entry in variables.split("\0") if entry)

    def shell(self, command):
        how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        command = ["bash", "-e", "-c", command]
        return subprocess.run(command, cwd=self.folder, env=self.env, timeout=TIME_LIMIT_S, check=False, **how)

    def succeed(self, place, command):
        result = self.shell(command)
        assert result.returncode == 0, f"{place} fails:\n{result.stdout}"
        return result.stdout

    def converse(self, place, command, session):
        how = {"cwd": self.folder, "env": self.env, "encoding": "utf-8", "dimensions": (50, 88), "timeout": 60}
        with pexpect.spawn("bash", ["-c", command], **how) as process:
            process.delaybeforesend = None
            process.expect(PROMPT)
            for entry in re.split(f"(?m)^(?:{PROMPT})", session)[1:]:
                typed, _, expected = entry.partition("\n")
                process.sendline(typed)
                process.expect_exact("\n")
                process.expect([f"(?m)^(?:{PROMPT})", pexpect.EOF])
                check_output(place, expected, process.before)

    def follow_console(self, block):
        for command, expected in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text):
            if re.search(f"(?m)^(?:{PROMPT})", expected):
                self.converse(block.place, command, expected)
            elif "error" in expected:
                check_output(block.place, expected, self.shell(command).stdout)
            else:
                check_output(block.place, expected, self.succeed(block.place, command))

    def follow(self, block):
        if "needs" in block.options:
            tool(block.options["needs"])
        if "file" in block.options:
            write_files(self.folder, {block.options["file"]: block.text.encode()})
        elif block.language in SCRIPT_NAMES:
            write_files(self.folder, {SCRIPT_NAMES[block.language]: block.text.encode()})
            self.succeed(block.place, f"mpig {SCRIPT_NAMES[block.language]}")
        elif block.language == "sh":
            self.succeed(block.place, block.text)
        else:
            assert block.language == "console", f"{block.place} must be run, saved, or marked as text or untested"
            self.follow_console(block)


def examples_of(page):
    blocks = [block for block in blocks_of(page) if "untested" not in block.options]
    return [block for block in blocks if block.language != "text" or "file" in block.options]


def page_id(page):
    return str(page.relative_to(ROOT))


@pytest.fixture
def server_uri(tmp_path_factory):
    with running(Server(tmp_path_factory.mktemp("server"), "--auth")) as server:
        yield server.uri()


@pytest.mark.parametrize("page", filter(examples_of, PAGES), ids=page_id)
def test_examples(page, tmp_path, request):
    blocks = examples_of(page)
    needs_server = any(block.options.get("needs") == "mongod" for block in blocks)
    reader = Reader(tmp_path, page, request.getfixturevalue("server_uri") if needs_server else "dump")
    for block in blocks:
        reader.follow(block)


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each link within the project."""
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"(?m)`[^`\n]*`|^    .*", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    links = links_of(page)
    assert not [(to, anchor) for to, anchor in links if not to.exists() or (anchor and anchor not in anchors_of(to))]


def test_the_readme_lists_every_page():
    assert not set(PAGES[1:]) - {to for to, _ in links_of(PAGES[0])}
