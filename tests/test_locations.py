"""A STORE onto a disk that really is full, and what a script that has no remote location loads."""

import subprocess

import pytest
from support import MPIG

SMALL_DISK = "mount -t tmpfs -o size=1m none disk"


def in_own_mounts(folder, commands, *arguments):
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", commands, "sh", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize(
    "storer", ["PigStorage('\\t', '-overwrite true')", "org.apache.pig.piggybank.storage.MultiStorage('disk/new', '0')"]
)
def test_a_full_disk_leaves_what_was_there(tmp_path, storer):
    (tmp_path / "disk").mkdir()
    if in_own_mounts(tmp_path, SMALL_DISK).returncode:
        pytest.skip("this system lets no user mount a small disk")
    (tmp_path / "in").write_bytes(b"fig\t3\n" * 500_000)
    script = f"a = LOAD 'in'; STORE a INTO 'disk/{'old' if 'overwrite' in storer else 'new'}' USING {storer};"
    commands = f'{SMALL_DISK}; mkdir disk/old; echo kept > disk/old/part; "$@"; echo $?; find disk; cat disk/old/part'
    result = in_own_mounts(tmp_path, commands, MPIG, "-e", script)
    assert "No space left on device" in result.stderr
    assert result.stdout.split() == ["2", "disk", "disk/old", "disk/old/part", "kept"]


def test_libcurl_is_not_loaded_for_local_files(tmp_path):
    script = "a = LOAD '/proc/self/maps' USING TextLoader(); DUMP a;"
    maps = subprocess.check_output([MPIG, "-e", script], cwd=tmp_path, text=True)
    assert "libc" in maps and "libcurl" not in maps
