"""The main jobs, by a forge that was built for another system.

FORGE_COMMAND is the command that runs it, and FORGE_NATIVE this machine's own forge.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "target/samples"
COMMAND = shlex.split(os.environ["FORGE_COMMAND"])


def forge(folder, *arguments, status=0, command=COMMAND):
    run = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, check=False)
    printed = (run.stdout + run.stderr).decode()
    assert run.returncode == status, printed
    return printed


def copy(sample, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLES / sample, to)


def outputs(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and ".forge" not in it.parts)
    return {it.relative_to(folder): it.read_bytes() for it in files}


@pytest.mark.parametrize(
    ("sample", "flags"),
    [
        ("props", "--body dynamic --target unity --format fbx --colliders-only"),
        ("levels", "--walker 0.3x1.7"),
        ("robots", ""),
    ],
)
def test_a_cook_gives_the_native_bytes_and_is_then_up_to_date(tmp_path, sample, flags):
    shutil.copytree(SAMPLES / sample, tmp_path / "in")
    cook = ["cook", "in", *flags.split(), "-o"]
    forge(tmp_path, *cook, "native", command=[os.environ["FORGE_NATIVE"]])
    forge(tmp_path, *cook, "other")
    assert outputs(tmp_path / "other") == outputs(tmp_path / "native")
    assert "0 cooked" in forge(tmp_path, *cook, "other")


def test_an_audit_finds_a_sealed_door(tmp_path):
    copy("faulty/wall.glb", tmp_path / "椅子 é.glb")
    printed = forge(tmp_path, "audit", "椅子 é.glb", "--html", "a.html", status=1)
    assert "椅子 é.glb: Wall: opening" in printed


# This comes last, since the avatars' cooks are slow under qemu, which emulates each lane of a vector in software.
def test_the_baselines_match_bit_for_bit():
    assert "records match" in forge(ROOT, "baseline", "--config", "fixtures/forge.toml")
