import ipaddress
import subprocess
import sys
import time
from pathlib import Path

import asset_forge as forge
import psutil

FORGE = Path(sys.executable).with_name("forge")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.glb")}


def test_a_killed_worker_and_a_bad_model_cost_nothing_else_and_ray_stays_on_loopback(library):
    library(40)
    Path("in/broken.glb").write_text("")
    flags = ["--hulls", "2", "--jobs", "2"]
    run = subprocess.Popen(
        [FORGE, "cook", "in", "-o", "ray", "--ray", *flags], stderr=subprocess.PIPE, text=True
    )
    while len(list(Path("ray").glob("*.glb"))) < 3:
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.01)
    family = psutil.Process(run.pid).children(recursive=True)
    next(it for it in family if "ray::_work" in " ".join(it.cmdline())).kill()
    sockets = [
        socket for socket in psutil.net_connections() if socket.pid in {it.pid for it in family}
    ]
    said = run.communicate()[1]

    addresses = [
        ipaddress.ip_address(end.ip) for it in sockets for end in (it.laddr, it.raddr) if end
    ]
    assert addresses and all(
        (getattr(it, "ipv4_mapped", None) or it).is_loopback for it in addresses
    )
    assert run.returncode == 2 and "broken.glb" in said
    subprocess.run([FORGE, "cook", "in", "-o", "local", *flags], check=False, capture_output=True)
    assert len(contents("ray")) == 40 and contents("ray") == contents("local")


def test_a_call_skips_the_cache_and_merges_the_reports_of_a_local_run(library):
    library(5)
    forge.cook("in/ring001.obj", "out", hulls=2)
    rows = forge.cook("in", "out", hulls=2, ray=True, jobs=2)
    assert [row["was_up_to_date"] for row in rows] == [False, True, False, False, False]
    for name, ray in [("local", False), ("ray", True)]:
        forge.audit("out", tolerance="1mm", csv=f"{name}.csv", html=f"{name}.html", ray=ray)
    for kind in ["csv", "html"]:
        assert Path(f"ray.{kind}").read_bytes() == Path(f"local.{kind}").read_bytes()
