"""Compiling on a new machine. Each script runs in a process whose cache of kernels is empty."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.conftest import ROOT

START = """
import logging, sys, time, numpy as np, psutil
from mirex_sms.measures.align.kernels.exact import occurrences

logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")

def find(kind=np.uint8):
    pitch, onset, one = np.array([1, 1, 3, 6], kind), np.arange(4.0), np.ones(1, np.int64)
    return occurrences(pitch[1:], onset[1:], pitch, onset, 0 * one, 4 * one, one > 0, 127)[0]
"""


@pytest.fixture
def run(tmp_path):
    def run(script, empty=True):
        environment = os.environ | ({"NUMBA_CACHE_DIR": str(tmp_path)} if empty else {})
        command = [sys.executable, "-c", START + script]
        done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


def test_processes_that_need_the_same_kernel_compile_it_once(run):
    script = "print(find(), len(occurrences.stats.cache_misses))"
    with ThreadPoolExecutor() as threads:
        assert sorted(lines[-1] for lines in threads.map(run, [script] * 2)) == ["1 0", "1 1"]


SERVING = """
import flask
from mirex_sms.web.compiling import Compilers

found = []
with Compilers().warming_up(lambda: found.append(find())):
    print("serving", len(found))
    with flask.Flask("site").test_request_context():
        print("answer", find(np.int16))
    while not found:
        time.sleep(0.05)
    print("compiled here", len(occurrences.stats.cache_misses))
print("processes", len(psutil.Process().children()))
"""


def test_a_site_serves_while_other_processes_compile_and_later_starts_ready(run):
    first = run(SERVING)
    assert "meanwhile" in first[0]
    assert first[1] == "serving 0"
    assert {"answer 1", "compiled here 0", "processes 0"} <= set(first)
    assert run(SERVING) == ["serving 1", "answer 1", "compiled here 0", "processes 0"]


def test_stopping_a_site_does_not_wait_for_a_kernel(run, tmp_path):
    told = run("""
from mirex_sms.web.compiling import Compilers

with Compilers().warming_up(find):
    while not psutil.Process().children():
        time.sleep(0.01)
print(len(psutil.Process().children()))
""")
    assert told[1:] == ["0"]
    assert not list(tmp_path.rglob("*.nbc"))


def test_the_head_start_compiles_just_what_the_search_then_uses(run):
    script = """
import gc, mirex_sms as sms
from mirex_sms.search.head_start import _compile
from mirex_sms.search.writers import records

def used():
    kernels = [k for k in gc.get_objects() if type(k) is type(occurrences)]
    ours = [k for k in kernels if k.py_func.__module__.startswith("mirex_sms")]
    return {(k.py_func.__name__, s) for k in ours for s in k.signatures}

def search():
    tunes = sms.Collection.open("collections/demo")
    results = tunes.search(sms.read("queries/twinkle.mid")[0], threads=1)
    results.verdict, list(records(results))

%s()
print(*sorted(f"{name} {signature}" for name, signature in used()), sep="\\n")
"""
    ahead, needed = (
        {line for line in run(script % name, empty=False) if "Array(" in line}
        for name in ("_compile", "search")
    )
    assert ahead < needed
    assert sorted(line.split()[0] for line in needed - ahead) == ["describe", "plain_notes"]


@pytest.mark.parametrize(
    ("measure", "threads", "count"), [("consensus", 2, 1), ("consensus", 1, 0), ("fldc", 2, 0)]
)
def test_only_a_default_search_with_cores_to_spare_gets_a_head_start(run, measure, threads, count):
    told = run(f"""
from mirex_sms.measures import get_measure
from mirex_sms.search.head_start import give_head_start

for _ in range(2):
    give_head_start(get_measure({measure!r}), {threads})
print(*[child.pid for child in psutil.Process().children()])
""")
    started = told[0].split()
    assert len(started) == count
    assert not any(psutil.pid_exists(int(pid)) for pid in started)
