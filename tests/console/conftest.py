import pytest
from playwright.sync_api import expect

from tests.browsers import NAMES, chromium, find_chromium, new_page
from tests.processes import PATIENCE


# While Playwright runs it holds this thread's event loop, which other modules' tests may need.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip(f"the console's tests need one of {', '.join(NAMES)} on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with chromium() as running:
        yield running


@pytest.fixture
def refusals():
    """A test adds the statuses that it provokes, since the browser logs them as errors."""
    return set()


@pytest.fixture
def page(browser, server, refusals):
    """Fails its test after any error in the browser's console, and any alert."""
    # Pages list every dataset, so those of earlier tests would match this one's locators.
    while earlier := server.client.get("/v1/datasets").json()["items"]:
        for dataset in earlier:
            server.client.delete(f"/v1/datasets/{dataset['name']}").raise_for_status()
    page = new_page(browser, server.url)
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    expected = tuple(f"responded with a status of {status}" for status in refusals)
    assert [error for error in errors if not any(text in error for text in expected)] == []
