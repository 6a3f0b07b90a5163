"""Builds the last commit from a git URL, with clang, and tries what it installs once the sources are gone."""

import gzip
import re
import shutil
import subprocess

import pexpect
import pytest
from support import ROOT, bare_environment, generate, tool

FUNCTION = "from pig_util import outputSchema\n@outputSchema('n:long')\ndef twice(n):\n    return 2 * n\n"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=1200, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Holds the package, its files in `unpacked`, and those of `cmake --install` in `installed`."""
    folder = tmp_path_factory.mktemp("package")
    source, build = folder / "source", folder / "source/build"
    run("git", "clone", "--quiet", "--depth", "1", ROOT.as_uri(), source)
    quickly = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1"]  # Clang's warnings do not depend on that.
    run("cmake", "-S", source, "-B", build, f"-DCMAKE_C_COMPILER={tool('clang')}", "-DMPIG_WERROR=ON", *quickly)
    assert run("cmake", "--build", build, "--parallel", run("nproc").stdout.strip()).stderr == ""
    run("cmake", "--install", build, "--prefix", folder / "installed")
    run("cpack", "-B", folder, cwd=build)
    next(folder.glob("mpig_*.deb")).rename(folder / "mpig.deb")
    run("dpkg-deb", "--extract", folder / "mpig.deb", folder / "unpacked")
    shutil.rmtree(source)
    return folder


@pytest.fixture(params=["installed", "unpacked/usr"])
def prefix(made, request):
    return made / request.param


@pytest.fixture
def share(made):
    return made / "unpacked/usr/share"


@pytest.fixture
def options(made):
    usage = run(made / "installed/bin/mpig", "--help").stdout
    return {name for line in re.findall(r"(?m)^  (-D|-\S+(?: -\S+)?)", usage) for name in line.split(", ")}


def test_the_daily_count_and_a_python_function(prefix, tmp_path):
    def mpig(*arguments):
        return run(prefix / "bin/mpig", "--mongo", "dump", *arguments, cwd=tmp_path, env=bare_environment(tmp_path))

    generate("events.py", tmp_path / "dump/logs/events.bson", "--count", 1000, "--sources", 3, "--days", 4)
    mpig(prefix / "share/doc/mpig/examples/daily.pig")
    assert len(mpig(prefix / "share/doc/mpig/examples/show_daily.pig").stdout.splitlines()) == 3 * 4

    (tmp_path / "functions.py").write_text(FUNCTION)
    script = """REGISTER functions.py USING python; IMPORT 'datafu/count_macros.pig';
        daily = LOAD 'mongodb://localhost/logs.daily' AS (Day:chararray, Total:long);
        days = count_distinct_keys(daily, Day);
        DUMP (FOREACH (GROUP daily ALL) GENERATE twice(SUM(daily.Total)), days.$0);"""
    assert mpig("-e", script).stdout == "(2000,4)\n"


def test_functions_can_be_imported_outside_mpig(prefix):
    env = {"PYTHONPATH": str(prefix / "share/mpig/python")}
    assert run("/usr/bin/python3", "-B", "-c", FUNCTION + "print(twice(4))", env=env).stdout == "8\n"


@pytest.mark.parametrize(
    ("installed", "source"),
    [("mpig/macros", "stdlib/macros"), ("doc/mpig/docs", "docs"), ("doc/mpig/examples", "examples")],
)
def test_folders_are_installed_whole(prefix, installed, source):
    folder = prefix / "share" / installed
    names = run("git", "ls-tree", "-r", "--name-only", f"HEAD:{source}", cwd=ROOT).stdout.split()
    assert {path for path in folder.rglob("*") if path.is_file()} == {folder / name for name in names}


def test_the_package_depends_on_every_library(made):
    linked = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", made / "unpacked/usr/bin/mpig").stdout)
    loaded = run("git", "grep", "-ohP", r'dlopen\("\K[^"]+', "HEAD", "--", "src", cwd=ROOT).stdout.split()
    depends = run("dpkg-deb", "--field", made / "mpig.deb", "Depends").stdout
    names = {entry.split()[0].removesuffix("t64") for entry in depends.split(",")}
    assert names >= {"python3", "tzdata"}
    for library in linked + loaded:
        owners = re.findall(r"(?m)^[^:]+", run("dpkg", "--search", f"*/{library}").stdout)
        assert names & {owner.removesuffix("t64") for owner in owners}, library


def test_the_man_page_has_every_option(share, options):
    source = gzip.decompress((share / "man/man1/mpig.1.gz").read_bytes()).decode()
    page = run(tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", input=source)
    assert page.stderr == ""
    assert set(page.stdout.replace(",", " ").split()) >= options | {"MPIG_MONGO", "141"}


def test_fish_offers_every_option(share, options, tmp_path):
    script = f"source {share}/fish/vendor_completions.d/mpig.fish; complete -C 'mpig -'"
    offers = run(tool("fish"), "-c", script, env=bare_environment(tmp_path)).stdout
    assert {line.split("\t")[0] for line in offers.splitlines()} >= options


SHELLS = {
    "bash": (["--norc"], "source {}/bash-completion/completions/mpig"),
    "zsh": (["-f"], "fpath+=({}/zsh/vendor-completions); autoload compinit; compinit -u"),
    "fish": (["--no-config"], "source {}/fish/vendor_completions.d/mpig.fish"),
}
COMPLETIONS = {
    "--rehe": "--rehearse",
    "--vers": "--version",
    "--format j": "--format json",
    "-x map": "-x mapreduce",
    "--stats job": "--stats job.pig",
    "-param_file job": "-param_file job.pig",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(share, shell, tmp_path):
    (tmp_path / "job.pig").touch()
    (tmp_path / "mpig").write_text('#!/bin/sh\necho "got: $*."\n')
    (tmp_path / "mpig").chmod(0o755)
    arguments, set_up = SHELLS[shell]
    env = bare_environment(tmp_path, TERM="dumb", PATH=f"{tmp_path}:/usr/bin:/bin")
    with pexpect.spawn(tool(shell), arguments, cwd=tmp_path, env=env, encoding="utf-8", timeout=60) as process:
        process.sendline(set_up.format(share))
        for typed, completed in COMPLETIONS.items():
            process.sendline(f"mpig {typed}\t")
            process.expect(r"got: (.*)\.\r")
            assert process.match[1] == completed
