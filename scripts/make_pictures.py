"""Make the manual's pictures and its synthetic hum: `python -m scripts.make_pictures`.

It needs the dev extra, and Chromium on PATH.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import mirex_sms as sms
from mirex_sms import evaluation
from mirex_sms.analysis.alignment import align_variants
from mirex_sms.analysis.alignment.writers import alignment_text
from tests.singing import encoded, sung

ROOT = Path(__file__).resolve().parent.parent
DOCS, DEMO = ROOT / "docs", ROOT / "collections/demo"
HUM = DOCS / "synthetic-hum.mp3"
FAMILY = ["songs.abc#4", "songs.abc#5", "songs.abc#6"]
PLAYED = "G4:1 G4:1 D5:1 D5:1 E5:1 E5:1 D5:2 C5:1 C5:1 B4:1 B4:1 A4:1 A4:1 G4:2"


def save(screenshot: bytes, name: str) -> None:
    """With a palette, which makes the file a third of the size."""
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(DOCS / name, optimize=True)


def area(page: Page, first: str, last: str) -> bytes:
    """The page from the top of one element to the bottom of another."""
    top, bottom = page.locator(first).first.bounding_box(), page.locator(last).first.bounding_box()
    scrolled = page.evaluate("scrollY")
    height = bottom["y"] + bottom["height"] - top["y"]
    clip = {
        "x": 0,
        "y": top["y"] + scrolled,
        "width": page.viewport_size["width"],
        "height": height,
    }
    return page.screenshot(clip=clip, full_page=True)


def site_pictures(page: Page) -> None:
    command = [sys.executable, "-m", "mirex_sms", "serve", DEMO, "--port", "0"]
    command += ["--title", "Demo collection"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            address = next(word for word in line.split() if word.startswith("http"))
            page.goto(f"{address}search?{urlencode({'notes': PLAYED})}", wait_until="networkidle")
            save(area(page, "body", "#hit-3"), "site.png")

            upload = {"name": HUM.name, "mimeType": "audio/mpeg", "buffer": HUM.read_bytes()}
            answer = page.request.post(f"{address}search", multipart={"query": upload}, timeout=0)
            page.goto(answer.url, wait_until="networkidle")
            save(area(page, "#hit-1", "#hit-2"), "pictures/hum.png")
        finally:
            server.terminate()


def family_picture(page: Page, tunes: sms.Collection) -> None:
    page.set_content(alignment_text(align_variants(tunes[id] for id in FAMILY), "html"))
    save(page.locator("svg").first.screenshot(), "pictures/family.png")


def measures_picture(page: Page) -> None:
    experiment = evaluation.Experiment(
        DEMO,
        [evaluation.MeasureSystem(name, name) for name in ("align", "ncd-lzfc")],
        queries=[ROOT / "queries"],
        judgments=ROOT / "evaluation/demo.qrels",
        metrics=["AP", "P@1"],
    )
    with tempfile.TemporaryDirectory() as folder:
        page.goto(evaluation.run_experiment(experiment, folder).report.as_uri())
        save(page.locator("figure").first.screenshot(), "pictures/measures.png")


def main() -> None:
    tunes = sms.Collection.open(DEMO)
    opening = tunes[FAMILY[1]].excerpt(0, 18)
    HUM.write_bytes(encoded(sung(opening, shift=-8.6, drift=-0.7), "mp3", "libmp3lame"))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 800}, device_scale_factor=1.4)
        page.set_default_navigation_timeout(600_000)  # a first search compiles
        family_picture(page, tunes)
        measures_picture(page)
        site_pictures(page)


if __name__ == "__main__":
    main()
