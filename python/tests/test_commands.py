import csv
import re
import subprocess
import sys
from pathlib import Path

import asset_forge as forge
import pytest
from asset_forge import flags

FORGE = Path(sys.executable).with_name("forge")


def test_rows_are_those_of_the_command(library):
    library(2)
    rows = forge.cook("in", Path("out"), hulls=4, body="dynamic", force=False)
    assert [row["output"] for row in rows] == ["out/ring000.glb", "out/ring001.glb"]
    again = subprocess.run(
        [FORGE, "cook", "in", "-o", "out", "--hulls", "4", "--body", "dynamic"],
        check=True,
        capture_output=True,
        text=True,
    )
    assert "2 up to date" in again.stderr

    rows = forge.audit(["out"], tolerance=0.001, csv="audit.csv")
    table = list(csv.DictReader(Path("audit.csv").read_text().splitlines()))
    assert [list(row) for row in rows] == [list(row) for row in table]
    assert [row["value"] for row in rows] == [float(row["value"]) for row in table]
    assert rows[0]["verdict"] == "fail"
    assert (
        subprocess.run([FORGE, "audit", "out", "--tolerance", "1mm"], check=False).returncode == 1
    )
    assert forge.measure("in/ring000.obj", unit="1mm")[0]["value"] == 288


def test_a_bad_model_is_an_error_that_keeps_the_others(library):
    library(1)
    Path("in/broken.glb").write_text("")
    with pytest.raises(forge.ForgeError, match="broken.glb") as raised:
        forge.cook("in", "out")
    assert [row["file"] for row in raised.value.rows] == ["ring000.obj"]
    with pytest.warns(forge.ForgeWarning, match="broken.glb"):
        assert forge.cook("in", "out", strict=False)[0]["was_up_to_date"]


def test_bad_keywords_are_named():
    with pytest.raises(ValueError, match="--tolerance"):
        forge.cook("in", "out", tolerance="5 parsecs")
    with pytest.raises(ValueError, match="--hull"):
        forge.cook("in", "out", hull=3)
    with pytest.raises(forge.ForgeError, match="--help"):
        forge.audit("--help")


@pytest.mark.parametrize(
    ("command", "keywords"),
    [("cook", flags.CookFlags), ("audit", flags.AuditFlags), ("measure", flags.MeasureFlags)],
)
def test_every_flag_has_a_typed_keyword(command, keywords):
    usage = subprocess.check_output([FORGE, command, "-h"], text=True)
    listed = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", usage, re.MULTILINE)) - {"help", "output"}
    assert listed == {name.replace("_", "-") for name in keywords.__annotations__}
