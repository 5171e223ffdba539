"""Remakes the pictures of the report and the effects, on the simulated loans. Needs Chromium.

python -m benchmarks.outputs.screenshot
"""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import evofeat
from tests.report.test_browser import QUIET

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "report.png"
WIDTH = 1000


def screenshot(report):
    """From the top to the end of the model's listing."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        model = page.locator("#model > .evofeat-model").bounding_box()
        top = {"x": 0, "y": 0, "width": WIDTH, "height": model["y"] + model["height"] + 14}
        return page.screenshot(full_page=True, clip=top)


def main():
    program = Path(sys.executable).with_name("evofeat")
    with TemporaryDirectory() as folder:
        command = [program, "fit", "example:loans", "--special", "bureau_score=-9"]
        subprocess.run([*command, "--jobs", "1", "--out", folder], check=True)
        picture = Image.open(io.BytesIO(screenshot(Path(folder) / "report.html")))
        effects = evofeat.load(Path(folder) / "model.json").plot()
    PICTURE.parent.mkdir(exist_ok=True)
    effects.savefig(PICTURE.with_name("effects.png"), dpi=80, metadata={"Software": None})
    picture.convert("RGB").quantize(256).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
