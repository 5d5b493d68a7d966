"""The examples of the docstrings and the manual run, among the files that they take for granted.

A page's blocks run in order, in one folder. A block with a `title` is saved as that file. What a
`console` block shows must be printed, but for the digits of fractions and where it has `...`.
"""

import doctest
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

import mirex_sms as sms
from mirex_sms import evaluation
from mirex_sms.cli import cli
from mirex_sms.source import PACKAGE
from tests.clusters import local_cluster
from tests.conftest import ROOT
from tests.test_architecture import name_of

MODULES = sorted(name_of(path) for path in PACKAGE.rglob("*.py") if ">>>" in path.read_text())
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.M | re.S)
PAGES = [
    str(path.relative_to(ROOT))
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(path.read_text("utf-8"))
]
SET_UP = ("pip ", "python3 -m venv ", "source ", "dask ", "tests/run.sh", "./run_mirex.sh")
"""Commands that install or start something. .ci/run and tests/test_scripts.py try ours."""
SITE, SCHEDULER = "http://127.0.0.1:8000/", "127.0.0.1:8786"


class Checker(doctest.OutputChecker):
    """An example that shows no result only has to run."""

    def check_output(self, want, got, flags):
        return not want or super().check_output(want, got, flags)


class Shell:
    """Runs a page's commands: ours in this process, which is quicker, and servers on free ports."""

    def __init__(self, servers):
        self.servers, self.site = servers, None

    def run(self, line):
        if line.startswith(SET_UP):
            return ""
        if SCHEDULER in line:
            cluster = self.servers.enter_context(local_cluster(1))
            line = line.replace(SCHEDULER, cluster.scheduler.address)
        split = ["bash", "-c", rf"printf '%s\0' {line.removesuffix('&')}"]
        match subprocess.check_output(split, text=True).split("\0")[:-1]:
            case ["mirex-sms", "serve", *arguments]:
                return self.serve(arguments)
            case ["mirex-sms", *arguments]:
                done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
                assert done.exit_code == 0, f"{line}\n{done.output}"
                return done.stdout
            case ["curl", *arguments] if self.site:
                arguments = [argument.replace(SITE, self.site) for argument in arguments]
                call = ["curl", "--silent", "--fail", "--noproxy", "*", *arguments]
                return subprocess.check_output(call, text=True)
            case ["python", "-m", benchmark, *_]:  # these take minutes, and the reference data
                assert find_spec(benchmark), line
                return ""
        pytest.fail(f"no way to run this: {line}")

    def serve(self, arguments):
        call = [sys.executable, "-m", "mirex_sms", "serve", *arguments, "--port", "0"]
        server = self.servers.enter_context(
            subprocess.Popen(call, stderr=subprocess.PIPE, text=True)
        )
        self.servers.callback(server.terminate)
        said = []
        for line in server.stderr:
            if line.startswith("Serving"):
                self.site = next(word for word in line.split() if word.startswith("http"))
                return line
            said.append(line)
        pytest.fail("".join(said))


def commands(language, text):
    """Each command of a block, with the output that is shown for it."""
    text = text.replace("\\\n", "")
    if language == "sh":
        return [(line, "") for line in text.splitlines() if line]
    return [part.split("\n", 1) for part in re.split(r"^\$ ", text, flags=re.M)[1:]]


def shows(shown, printed):
    shown, printed = (re.sub(r"\d+\.\d+", "0.0", text) for text in (shown, printed))
    return Checker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("collections/demo", "tunes", "DATA/style", "DATA/families/midi"):
        shutil.copytree(ROOT / "collections/demo", folder / name)
    for name in ("queries", "docs"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copytree(ROOT / "evaluation", folder / "evaluation")
    shutil.copy(ROOT / "queries/twinkle.mid", folder / "query.mid")
    shutil.copy(ROOT / "evaluation/demo.qrels", folder)

    tunes = sms.Collection.open(folder / "tunes")
    sms.write_collection(folder / "catalogue.sms", tunes)
    by_book = "".join(f"{id},{id.partition('.')[0]}\n" for id in tunes.ids)
    for name in (
        "labels.csv",
        "composers.tsv",
        "DATA/style/composers.tsv",
        "DATA/style/genres.tsv",
    ):
        (folder / name).write_text(by_book)
    in_pairs = "".join(f"{id},{place // 2}\n" for place, id in enumerate(tunes.ids[:12]))
    for name in ("known-families.csv", "DATA/families/labels.tsv"):
        (folder / name).write_text(in_pairs)
    (folder / "align.trec").write_text("twinkle.mid Q0 nursery.abc#1 1 0.9 align\n")
    (folder / "demo.toml").write_text(
        'collection = "tunes"\nqueries = "queries"\njudgments = "demo.qrels"\nmeasures = ["align"]'
    )
    return folder


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    tunes = sms.Collection.open("tunes")
    evaluation.pool_runs("grades.pool", ["align.trec"], tunes, ["queries"])
    given = {n: getattr(package, n) for package in (sms, evaluation) for n in package.__all__}
    given |= {"tunes": tunes, "tune": tunes["songs.abc#1"], "query": sms.read("query.mid")[0]}
    module, runner = import_module(name), doctest.DocTestRunner(Checker())
    for test in doctest.DocTestFinder().find(module, globs=given | vars(module)):
        runner.run(test)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("page", PAGES)
def test_manual(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    monkeypatch.syspath_prepend(Path.cwd())
    names = {"__name__": __name__}
    with ExitStack() as servers:
        shell = Shell(servers)
        for language, title, text in BLOCK.findall((ROOT / page).read_text("utf-8")):
            if title:
                Path(title).write_text(text, "utf-8")
            elif language == "python":
                exec(compile(text, page, "exec"), names)
            elif language == "toml":
                tomllib.loads(text)
            elif language in ("sh", "console"):
                for line, shown in commands(language, text):
                    printed = shell.run(line)
                    assert shows(shown, printed), f"$ {line}\n{printed}"
    sys.modules.pop("my_measures", None)


def test_shown_output_may_differ_only_in_its_fractions():
    assert shows("1  0.88  a.mid\n...\n", "1 0.9125 a.mid\n2 0.5 b.mid\n")
    assert not shows("1  0.88  a.mid\n...\n", "1 0.88 b.mid\n2 0.5 a.mid\n")
