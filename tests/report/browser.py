"""A headless Chromium that keeps to itself."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"


@contextmanager
def new_tab(**options):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET.split())
        try:
            yield browser.new_page(**options)
        finally:
            browser.close()
