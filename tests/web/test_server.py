import gc
import json
import os
import signal
import socket
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.request import urlopen

import numpy as np
import psutil
from click.testing import CliRunner

from mirex_sms.cli import cli
from mirex_sms.formats import midi_bytes
from mirex_sms.index.packed import write_collection
from mirex_sms.measures import all_measures, load_measure
from mirex_sms.measures.own_files import adopt
from mirex_sms.search import Collection
from mirex_sms.web.app import create_app
from mirex_sms.web.site import Site
from tests.tunes import random_melodies, random_melody


def test_it_follows_a_rebuilt_collection_under_load_and_stops_cleanly(serving, tmp_path):
    path, melodies = tmp_path / "tunes.sms", random_melodies(12)
    write_collection(path, melodies[:8])
    with serving(collection=path) as (process, address):
        assert address.startswith("http://127.0.0.1:")
        workers = psutil.Process(process.pid).children()

        def answers_until_the_change(_):
            answers, deadline = [], time.monotonic() + 120
            while (not answers or len(answers[-1]) < 12) and time.monotonic() < deadline:
                with urlopen(f"{address}api/search?notes=c+d+e+g&k=20") as response:
                    answers.append(json.load(response))
                time.sleep(0.02)
            return set(map(json.dumps, answers))

        with ThreadPoolExecutor(4) as clients:
            seen = clients.map(answers_until_the_change, range(4))
            write_collection(path, melodies)
            assert sorted(len(json.loads(answer)) for answer in set().union(*seen)) == [8, 12]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()
        assert workers
        assert not any(worker.is_running() for worker in workers)


def test_no_request_compiles_or_loads_a_kernel(serving, tmp_path):
    """With NUMBA_DEBUG_CACHE, Numba prints a line whenever it does either."""
    path, log = tmp_path / "tunes.sms", tmp_path / "numba.log"
    long = random_melody(np.random.default_rng(0), 1500, "long")
    write_collection(path, [*random_melodies(40), long])
    queries = ["notes=" + "c+d+f+" * 9, "contour=" + "UUDRD" * 6, "tune=long&to=60"]
    measures = [*all_measures(), "fldc:m=12,k=3", "ncd-lzfc:rep=interval", "align:incipit=true"]
    measures += ["cfg-nid:estimate=dictionary&shortlist=3", "consensus&where=id=long"]
    measures += ["align&shortlist=9", "consensus&shortlist=9"]
    pages = [f"search?{query}&k=2&measure={measure}" for query in queries for measure in measures]
    pages += ["tune?id=long", "compare?tune=long&with=long", "measures?tune=tune0001.mid", "map"]
    pages += ["families", "family?id=tune0001.mid"]
    settings = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
    with log.open("w") as out, serving(collection=path, env=settings, stdout=out) as (_, address):
        at_start = log.read_text()
        for page in pages:
            urlopen(address + page).close()
        assert "[cache]" in at_start
        assert log.read_text().removeprefix(at_start) == ""


def test_a_measure_that_fails_on_the_trials_stops_neither_start_nor_refresh(tmp_path, caplog):
    (tmp_path / "mine.py").write_text(
        "def short(query, melody):\n    assert len(query) < 9, 'too long'\n    return 0.5"
    )
    name, path = adopt(str(load_measure(f"{tmp_path}/mine.py:short"))), tmp_path / "tunes.sms"
    write_collection(path, random_melodies(4))
    with closing(Site(Collection.open(path), threads=1)) as site:
        write_collection(path, random_melodies(5))
        assert site.refresh()
        client = create_app(site).test_client()
        hits = client.get(f"/api/search?notes=c+d+e&measure={name}").json
    assert [hit["score"] for hit in hits] == [0.5] * 5
    errors = {record.getMessage() for record in caplog.records if record.levelname == "ERROR"}
    assert len(errors) == 1  # so none of our own measures fails
    assert "mine.py, line 2: AssertionError: too long" in errors.pop()


def test_the_api_describes_the_keywords_of_a_function(tmp_path):
    (tmp_path / "mine.py").write_text("def flat(query, melody, level=0.5):\n    return level")
    name = adopt(str(load_measure(f"{tmp_path}/mine.py:flat"))).partition(":")[0]
    write_collection(path := tmp_path / "tunes.sms", random_melodies(4))
    with closing(Site(Collection.open(path), threads=1)) as site:
        described = create_app(site).test_client().get("/api/measures").json
    assert described[name]["parameters"]["level"]["default"] == "0.5"


def test_a_port_in_use_is_named(tmp_path):
    (tmp_path / "a.mid").write_bytes(midi_bytes(random_melodies(1)[0]))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(cli, ["serve", str(tmp_path), "--port", str(port)])
    assert result.exit_code == 1
    assert f"port {port}: address already in use" in result.stderr


def test_a_collection_that_was_replaced_is_not_kept(tmp_path):
    path, melodies = tmp_path / "tunes.sms", random_melodies(6)
    write_collection(path, melodies[:5])
    with closing(Site(Collection.open(path), threads=1)) as site:
        client, old = create_app(site).test_client(), weakref.ref(site.edition.tunes)
        for page in ("tune?id=", "search?tune=", "find?tune=", "measures?tune=", "family?id="):
            assert client.get(f"/{page}{melodies[0].id}").status_code == 200
            site.edition.families.wait()
        write_collection(path, melodies)
        assert site.refresh()
        gc.collect()
        assert old() is None
