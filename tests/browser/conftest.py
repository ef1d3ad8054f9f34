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
def running_lab(tmp_path_factory, browser):
    with Lab(tmp_path_factory.mktemp("lab"), browser) as running:
        yield running


@pytest.fixture
def lab(running_lab, service):  # A notebook is closed before the service that it talks to.
    yield running_lab
    for book in running_lab.books[:]:
        book.close()
