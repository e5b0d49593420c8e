"""The size of a report of 10,000 nodes, and how long Chromium takes to open it."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from numsearch.api.exports import report
from tests.report.grown import grow

NODES = 10_000
RUNS = {
    "6 KB programs, 3 new lines each": {},
    "the same in one chain": {"chain": True},
    "6 KB programs, all new, with prompts and replies": {"fresh_lines": 120, "talk": True},
}


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, shape in RUNS.items():
            with tempfile.TemporaryDirectory() as folder:
                grow(Path(folder), NODES, **shape)
                started = time.perf_counter()
                path = report(Path(folder))
                written = time.perf_counter() - started
                page = browser.new_page()
                started = time.perf_counter()
                page.goto(path.as_uri())
                page.wait_for_selector("body[data-ready]")
                page.screenshot()  # It has then been painted too.
                opened = time.perf_counter() - started
                page.close()
                size = path.stat().st_size / 1e6
                print(f"{name}: {size:.1f} MB, written in {written:.1f} s, opened in {opened:.1f} s")


if __name__ == "__main__":
    main()
