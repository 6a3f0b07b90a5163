"""Writes the man page and the completions for bash, zsh and fish. Usage: write_guides.py MPIG FOLDER

The options come from `mpig --help`, and the variables and exit codes from docs/running.md.
"""

from __future__ import annotations

import gzip
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

RUNNING = Path(__file__).resolve().parents[1] / "docs/running.md"
OPTION = re.compile(r"  (-D|-[\w-]+(?:, -[\w-]+)?) ?([A-Z][A-Z=|%]*(?= ))? +(.*)")
CHOICES = re.compile(r"^\w+ or \w+|\w+(?:, \w+)+ (?:or|and) \w+")
PATHS = {"FILE", "FOLDER", "DIR", "LOCATION", "TARGET"}


@dataclass
class Option:
    names: list[str]
    value: str | None
    help: str

    @property
    def spellings(self) -> list[str]:
        """Pig's long names are listed with one dash, but most people type two."""
        return self.names + [f"-{name}" for name in self.names if len(name) > 2 and name[1] != "-"]

    @property
    def choices(self) -> list[str]:
        """The words of any lists in its help."""
        lists = CHOICES.findall(self.help) if self.value and self.value not in PATHS else []
        return [word for each in lists for word in re.split(", | or | and ", each)]


def read_options(help_text: str) -> list[Option]:
    options = []
    for line in re.findall(r"(?m)^  -.*", help_text):
        found = OPTION.fullmatch(line)
        if not found:
            sys.exit(f"cannot read this line of --help: {line}")
        options.append(Option(found[1].split(", "), found[2], found[3]))
    return options


def roff(text: str) -> str:
    """Of one line of Markdown."""
    text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text).replace("\\", r"\e").replace("-", r"\-").replace("~", r"\(ti")
    return r"\&" + re.sub("`(.*?)`", r"\\fB\1\\fR", text)


def items(pairs: list[tuple[str, str]]) -> str:
    return "\n".join(f".TP\n{roff(term)}\n{roff(meaning)}" for term, meaning in pairs)


def table(heading: str) -> list[tuple[str, str]]:
    rows = RUNNING.read_text(encoding="utf-8").split(f"\n| {heading} |")[1].split("\n\n")[0]
    return re.findall(r"(?m)^\| (.*) \| (.*) \|$", rows)


def man_page(help_text: str, options: list[Option], version: str) -> str:
    summary = help_text.splitlines()[0].removeprefix("mpig ").rstrip(".")
    usages = re.findall(r"(?m)^(?:usage:| {6}) (mpig .*?)(?:  .*)?$", help_text)
    synopsis = "\n.br\n".join(roff(usage.replace("mpig", "`mpig`")) for usage in usages)
    terms = [(", ".join(f"`{name}`" for name in o.names) + f" {o.value or ''}".rstrip(), o.help) for o in options]
    return f""".TH MPIG 1 "" "{version}" "User Commands"
.SH NAME
mpig \\- {summary}
.SH SYNOPSIS
{synopsis}
.SH DESCRIPTION
Scripts that were written for Apache Pig and the mongo-hadoop connector run unchanged.
Rows go to standard output, and all else to standard error.
With no script, mpig reads one from standard input, or on a terminal starts a shell, in which
.B help
lists the operators, functions and commands.
.SH OPTIONS
Any option takes one dash or two.
{items(terms)}
.SH ENVIRONMENT
{items(table("Variable"))}
.SH EXIT STATUS
{items(table("Exit code"))}
.SH SEE ALSO
The manual and the examples, which start at
.I share/doc/mpig/README.md
below the prefix that mpig is installed in.
"""


def bash_completion(options: list[Option]) -> str:
    """With no reply, bash offers files."""
    cases = ""
    for option in options:
        if option.value:
            reply = f'words="{" ".join(option.choices)}"; compopt +o default'
            cases += f"    {'|'.join(option.spellings)}) {'return' if option.value in PATHS else reply} ;;\n"
    return f"""_mpig() {{
    local words="{" ".join(name for option in options for name in option.spellings)}"
    case $3 in
{cases}    *) [[ $2 == -* ]] || return ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _mpig mpig
"""


def zsh_completion(options: list[Option]) -> str:
    specs = ["*:script:_files"]
    for option in options:
        action = "_files" if option.value in PATHS else f"({' '.join(option.choices)})" if option.choices else " "
        value = f":{option.value}:{action}" if option.value else ""
        described = re.sub(r"[][\\]", r"\\\g<0>", option.help)
        specs += [f"*{name}[{described}]{value}" for name in option.spellings]
    return "#compdef mpig\n_arguments \\\n    " + " \\\n    ".join(map(shlex.quote, specs)) + "\n"


def fish_completion(options: list[Option]) -> str:
    lines = []
    for option in options:
        words = ["complete", "-c", "mpig", "-d", option.help]
        for name in option.spellings:
            words += ["-l" if name.startswith("--") else "-o", name.lstrip("-")]
        if option.value:
            words += ["-r"] if option.value in PATHS else ["-x", "-a", " ".join(option.choices)]
        lines.append(shlex.join(words) + "\n")
    return "".join(lines)


def main() -> None:
    program, folder = sys.argv[1], Path(sys.argv[2])
    help_text, version = (subprocess.check_output([program, name], text=True) for name in ["--help", "--version"])
    options = read_options(help_text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mpig").write_text(bash_completion(options))
    (folder / "_mpig").write_text(zsh_completion(options))
    (folder / "mpig.fish").write_text(fish_completion(options))
    (folder / "mpig.1.gz").write_bytes(gzip.compress(man_page(help_text, options, version.strip()).encode(), mtime=0))


if __name__ == "__main__":
    main()
