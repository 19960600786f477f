"""Chromium under Playwright, for the console's tests and its benchmark."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.processes import PATIENCE

NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # Chromium keeps a socket in TMPDIR, and aborts if that path is long.
        environment = os.environ | {"TMPDIR": "/tmp"}
        yield playwright.chromium.launch(executable_path=find_chromium(), env=environment)


def new_page(browser, url):
    """A page with storage of its own, whose addresses are relative to `url`."""
    page = browser.new_page(base_url=url)
    page.set_default_timeout(1000 * PATIENCE)
    return page
