import os

import pytest
from support.lab import CHROMIUM, Lab, chromium


@pytest.fixture(scope="package")  # Playwright's event loop would get in the way of other tests.
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def lab(tmp_path_factory, browser):
    with Lab(tmp_path_factory.mktemp("lab"), browser) as running:
        yield running
