import io
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import numpy as np
import pytest
from werkzeug.serving import make_server

from mirex_sms.evaluation.grading.database import Pool
from mirex_sms.formats import midi_bytes
from mirex_sms.search import Collection
from mirex_sms.web.app import create_app
from mirex_sms.web.site import Site
from tests.conftest import ROOT
from tests.singing import wav
from tests.tunes import random_melody
from tests.web.tunebook import TUNEBOOK

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The tunebook and 30 random tunes, beside a file that is not in the collection."""
    folder = tmp_path_factory.mktemp("site") / "tunes"
    folder.mkdir()
    (folder / "book.abc").write_text(TUNEBOOK, "utf-8")
    (folder.parent / "outside.abc").write_text(TUNEBOOK, "utf-8")
    rng = np.random.default_rng(1)
    for number in range(30):
        (folder / f"walk {number}.mid").write_bytes(midi_bytes(random_melody(rng)))
    return folder


@pytest.fixture(scope="session")
def tunes(folder):
    return Collection.open(folder)


@pytest.fixture
def pool(tunes, tmp_path):
    pool = Pool(tmp_path / "grades.pool", create=True)
    pool.add((tunes["book.abc#1"], tunes[f"book.abc#{number}"]) for number in (2, 3, 4))
    return pool


@pytest.fixture(scope="session")
def site(tunes):
    with closing(Site(tunes, threads=1)) as site:
        yield site


@pytest.fixture(scope="session")
def client(site):
    return create_app(site, ["tunes.example.org"]).test_client()


@pytest.fixture(scope="session")
def hummed(client, tunes):
    """The path of a search with a recording."""
    recording = io.BytesIO(wav(tunes["book.abc#1"].excerpt(0, 14)))
    return client.post("/search", data={"query": (recording, "hum.wav"), "k": 1}).location


@pytest.fixture(scope="session")
def serving(folder, site):
    """Runs the real command, and gives its process and its address."""

    @contextmanager
    def serving(*options, collection=folder, **settings):
        command = [sys.executable, "-m", "mirex_sms", "serve", collection, "--port", "0", *options]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, cwd=ROOT, **settings
        ) as process:
            try:
                line = next(line for line in process.stderr if line.startswith("Serving"))
                yield process, next(word for word in line.split() if word.startswith("http"))
            finally:
                process.kill()

    return serving


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if BROWSER is None:
        pytest.skip("the browser tests need Chromium on PATH")
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER, args=FLAGS)


@pytest.fixture
def page(browser):
    """A page that must end without a script error, a refused resource or a dialog."""
    with browser.new_page(viewport={"width": 1200, "height": 900}) as page:
        faults = []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on(
            "response", lambda r: r.status not in (200, 302, 303, 304, 400) and faults.append(r.url)
        )
        yield page
        assert not faults


@pytest.fixture(scope="session")
def hosting():
    """Serves a site from this process, which is quicker than the command, and gives its address."""

    @contextmanager
    def hosting(site):
        server = make_server("127.0.0.1", 0, create_app(site), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()

    return hosting


@pytest.fixture(scope="session")
def home(site, hosting):
    with hosting(site) as address:
        yield address


@pytest.fixture
def phone(browser):
    size = {"width": 375, "height": 667}
    with browser.new_page(viewport=size, has_touch=True, is_mobile=True) as page:
        yield page
