"""Draws the manual's pictures again: each is a report on a sample, as Chromium shows it.

draw.py FORGE SAMPLES
"""

import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PICTURES = Path(__file__).resolve().parent
BROWSER_FLAGS = [
    "--headless",
    "--no-sandbox",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--hide-scrollbars",
    "--virtual-time-budget=10000",
]
VIEW_ALONE = (
    "body { display: flex; height: 100vh } main { flex: 1 } #stage { min-height: 0 }"
    " aside, #finding, #controls { display: none }"
)
HULLS_ON = "<script>field('hulls').checked = true</script>"


@dataclass
class View:
    """A report. Paths that start with @ are under the samples."""

    audit: str
    cook: str = ""
    caption: str = ""
    address: str = ""
    shows_hulls: bool = False
    is_whole_page: bool = False


WALL = "file=wall.glb&subject=Wall"
ALL: dict[str, tuple[int, int, list[View]]] = {
    "before-after": (900, 380, [
        View("@faulty/wall.glb", caption="Before: a box seals the door and the window"),
        View("out", cook="@props/wall.glb", caption="After: forge cook"),
    ]),
    "report": (1200, 640, [
        View("@faulty", address=f"{WALL}&check=opening", is_whole_page=True),
    ]),
    "hulls": (900, 340, [
        View("out", f"@props/mug.glb --body dynamic --hulls {count}", f"--hulls {count}", "", True)
        for count in (4, 12, 32)
    ]),
    "walker": (640, 440, [
        View("@faulty/hallway.glb --walker 0.3x1.7"),
    ]),
    "filled": (640, 400, [View("@faulty/corridor.glb")]),
    "track": (820, 620, [
        View("@faulty/funnel.glb --ball 0.1", address="file=funnel.glb&subject=Funnel&check=wall"),
    ]),
    "avatar": (640, 520, [View("@avatars/figure.vrm")]),
    "hitboxes": (640, 480, [
        View("out", cook="@characters/walker.glb --shape bones", shows_hulls=True),
    ]),
    "robot": (900, 420, [
        View("@robots/arm/arm.xml", caption="As it was written"),
        View("out", "@robots/arm/arm.xml --hulls 3", "Cooked", shows_hulls=True),
    ]),
}  # fmt: skip


def write_report(view: View, folder: Path, forge: Path, samples: Path) -> Path:
    def run(command: str, arguments: str) -> None:
        words = [word.replace("@", f"{samples}/") for word in shlex.split(arguments)]
        done = subprocess.run([forge, command, *words], cwd=folder, capture_output=True, text=True)
        # A failed check is what most pictures are of.
        if done.returncode > 1:
            sys.exit(done.stderr)

    folder.mkdir()
    if view.cook:
        run("cook", f"{view.cook} -o out")
    run("audit", f"{view.audit} --html report.html")
    report = folder / "report.html"
    with report.open("a", encoding="utf-8") as page:
        page.write("" if view.is_whole_page else f"<style>{VIEW_ALONE}</style>")
        page.write(HULLS_ON if view.shows_hulls else "")
    return report


def side_by_side(views: list[View], reports: list[Path]) -> str:
    page = (
        "<body style='display: flex; margin: 0; height: 100vh; background: #12151b; color: #e4e7ec;"
        " font: 600 16px system-ui'>"
    )
    for view, report in zip(views, reports, strict=True):
        caption = view.caption and f"<div style='padding: 10px 10px 0'>{view.caption}</div>"
        source = f"{report.as_uri()}#{view.address}"
        frame = f"<iframe src='{source}' style='flex: 1; width: 100%; border: 0'></iframe>"
        page += f"<div style='flex: 1; display: flex; flex-flow: column'>{caption}{frame}</div>"
    return page


def draw(name: str, forge: Path, samples: Path) -> None:
    width, height, views = ALL[name]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        reports = [
            write_report(view, scratch / str(number), forge, samples)
            for number, view in enumerate(views)
        ]
        page = scratch / "page.html"
        page.write_text(side_by_side(views, reports), encoding="utf-8")
        command = [
            os.environ.get("FORGE_CHROMIUM", "chromium"),
            *BROWSER_FLAGS,
            f"--user-data-dir={scratch / 'profile'}",
            f"--window-size={width},{height}",
            f"--screenshot={PICTURES / name}.png",
            page.as_uri(),
        ]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    forge, samples = (Path(argument).resolve() for argument in sys.argv[1:])
    for name in ALL:
        draw(name, forge, samples)
