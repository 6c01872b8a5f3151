import shutil
import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from collector.api import viewer as served
from collector.api.app import create_app
from collector.api.server import listen
from collector.store.store import Store
from tests.api.calling import share_routes
from tests.conftest import missing
from tests.viewer import estate
from tests.viewer.driving import Viewer

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SCREEN = {"width": 1600, "height": 900}
PATIENCE_MS = 30_000


@pytest.fixture(scope="package")
def tab():
    """Not for the session: while Playwright is open, no other test can run an event loop."""
    chromium = shutil.which("chromium") or missing("Chromium")
    if not served.is_built():
        missing("The built viewer (npm run build, in viewer/)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK)
        page = browser.new_page(viewport=SCREEN, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MS)
        yield page


@pytest.fixture(scope="session")
def estate_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("estate") / "lineage.db"
    with Store(f"sqlite:///{file}") as store:
        estate.build(store)
    return file


@contextmanager
def serving(store, now=estate.NOW, **options):
    app = share_routes(create_app(store, clock=lambda: now, **options))
    server, listener = listen(app, "127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def estate_address(estate_file):
    with Store(f"sqlite:///{estate_file}") as store, serving(store) as address:
        yield address


@pytest.fixture
def page(tab):
    """A new tab would start a process and compile the script again, so one is tidied instead."""
    yield tab
    tab.unroute_all()
    tab.set_viewport_size(SCREEN)
    tab.emulate_media(color_scheme="light")


@pytest.fixture
def viewer(page, estate_address):
    """On the shared estate, for tests that change nothing."""
    with Viewer(page, estate_address) as driven:
        yield driven


@pytest.fixture
def own_store(estate_file, tmp_path):
    """A copy of the estate."""
    file = tmp_path / "copy.db"
    with closing(sqlite3.connect(estate_file)) as shared, closing(sqlite3.connect(file)) as copy:
        shared.backup(copy)
    with Store(f"sqlite:///{file}") as store:
        yield store


@pytest.fixture
def viewer_of(page):
    """Serves a store, and gives its viewer."""
    with ExitStack() as stack:

        def start(store, **options):
            address = stack.enter_context(serving(store, **options))
            return stack.enter_context(Viewer(page, address))

        yield start
