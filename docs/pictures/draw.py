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
# What is added to a report, for each option of a view.
VIEW_ALONE = (
    "<style>body { display: flex; height: 100vh } main { flex: 1 } #stage { min-height: 0 }"
    " aside, #finding, #controls { display: none }</style>"
)
NO_KEY = "<style>#key, #note, #marker { display: none }</style>"
HULLS = NO_KEY + "<script>field('hulls').checked = true</script>"
# The first of the worst frames, before and after, and nothing else.
FIRST_FRAME = (
    "<style>body { margin: 0; padding: 0 } body > :not(section:first-of-type), h3 { display: none }"
    " section { background: #f4f4f2; height: 100vh } figcaption { text-align: center }</style>"
)
CLOSE = "<script>setTimeout(() => viewer.goToFault(), 3000)</script>"


@dataclass
class View:
    """A report. Paths that start with @ are under the samples."""

    # Empty for the page of the cook.
    audit: str = "out"
    cook: str = ""
    caption: str = ""
    address: str = ""
    options: str = ""
    is_whole_page: bool = False


def mug(hulls: int) -> View:
    cook = f"@props/mug.glb --body dynamic --hulls {hulls}"
    return View(cook=cook, caption=f"--hulls {hulls}", options=HULLS)


SEALED = View("@faulty/wall.glb", caption="Before: a box seals door and window", options=NO_KEY)
COOKED = View(cook="@props/wall.glb", caption="After forge cook", options=NO_KEY)
PAGE = View("@faulty/wall.glb", is_whole_page=True)
CURE = View("", cook="@avatars/dress.vrm --html report.html", options=FIRST_FRAME)
FUNNEL = View("@faulty/funnel.glb --ball 0.1", address="file=funnel.glb&subject=Funnel&check=wall")
ARM = View("@robots/arm/arm.xml", caption="As it was written", options=NO_KEY)
COOKED_ARM = View(cook="@robots/arm/arm.xml --hulls 3", caption="Cooked", options=HULLS)

# Each picture's width, height and views.
ALL: dict[str, tuple[int, int, list[View]]] = {
    "before-after": (800, 300, [SEALED, COOKED]),
    "report": (1200, 640, [PAGE]),
    "hulls": (900, 300, [mug(4), mug(12), mug(32)]),
    "walker": (640, 440, [View("@faulty/hallway.glb --walker 0.3x1.7", options=CLOSE)]),
    "filled": (640, 360, [View("@faulty/corridor.glb")]),
    "track": (820, 620, [FUNNEL]),
    "avatar": (640, 480, [View("@avatars/figure.vrm", options=CLOSE)]),
    "cure": (880, 470, [CURE]),
    "hitboxes": (420, 420, [View(cook="@characters/walker.glb --shape bones", options=HULLS)]),
    "robot": (800, 380, [ARM, COOKED_ARM]),
}


def write_report(view: View, folder: Path, forge: Path, samples: Path) -> Path:
    def run(command: str, arguments: str) -> None:
        words = [word.replace("@", f"{samples}/") for word in shlex.split(arguments)]
        done = subprocess.run(
            [forge, command, *words], check=False, cwd=folder, capture_output=True, text=True
        )
        # A failed check is what most pictures are of.
        if done.returncode > 1:
            sys.exit(done.stderr)

    folder.mkdir()
    if view.cook:
        run("cook", f"{view.cook} -o out")
    if view.audit:
        run("audit", f"{view.audit} --html report.html")
    is_whole = view.is_whole_page or not view.audit
    report = folder / "report.html"
    with report.open("a", encoding="utf-8") as page:
        page.write(view.options if is_whole else VIEW_ALONE + view.options)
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
