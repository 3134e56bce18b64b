"""What only Windows does with paths and files."""

import subprocess

from test_jobs import COMMAND, copy, forge


def with_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def test_drive_letters_backslashes_and_wildcards(tmp_path):
    for name in ["wall", "mug"]:
        copy(f"props/{name}.glb", tmp_path / f"in/sub/{name}.glb")
    forge(tmp_path, "cook", with_drive(tmp_path / "in"), "-o", "out\\a", "--depfile", "a.d")
    assert (tmp_path / "out/a/sub/wall.glb").is_file()
    assert "2 cooked" in forge(tmp_path, "cook", "in\\sub\\*.glb", "-o", with_drive(tmp_path / "b"))
    assert "\nsub/mug.glb," in forge(tmp_path, "audit", "out\\a", "--csv", "-")


def test_names_that_differ_only_in_case(tmp_path):
    copy("props/wall.glb", tmp_path / "a/Wall.glb")
    copy("props/mug.glb", tmp_path / "b/wall.glb")
    forge(tmp_path, "cook", "a\\Wall.glb", "b\\wall.glb", "-o", "out", status=2)
    before = (tmp_path / "a/Wall.glb").read_bytes()
    forge(tmp_path, "cook", "a\\WALL.glb", "-o", "A", "--overwrite", status=2)
    assert (tmp_path / "a/Wall.glb").read_bytes() == before


def test_a_path_of_over_260_characters(tmp_path):
    deep = "/".join(["long name " * 5 + "end"] * 6)
    copy("props/wall.glb", tmp_path / "in" / deep / "wall.glb")
    forge(tmp_path, "cook", "in", "-o", "out")
    assert "1 of 1 files pass" in forge(tmp_path, "audit", "out")


def test_an_output_that_another_program_holds_open_is_named_and_kept(tmp_path):
    copy("props/wall.glb", tmp_path / "wall.glb")
    forge(tmp_path, "cook", "wall.glb", "-o", "out")
    before = (tmp_path / "out/wall.glb").read_bytes()
    # The shell holds a file that it appends to without letting others replace it.
    line = f"{with_drive(COMMAND[1])} cook wall.glb -o out --hulls 2 >>out\\wall.glb"
    run = subprocess.run(
        [COMMAND[0], "cmd", "/c", line], cwd=tmp_path, capture_output=True, check=False
    )
    assert run.returncode == 2 and b"wall.glb" in run.stderr, run.stderr
    assert (tmp_path / "out/wall.glb").read_bytes() == before
