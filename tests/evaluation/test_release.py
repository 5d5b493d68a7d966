import subprocess
from pathlib import Path

import pytest

from evaluation.speed.release import COMMIT, ROOT, release


@pytest.fixture(scope="module")
def old():
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode:
        pytest.skip("this copy has no git history")
    with release() as old:
        yield old


def test_the_child_has_the_release_and_caches_of_its_own(old):
    source = Path(old.value("sms.__file__")).parents[1]
    assert not source.is_relative_to(ROOT)
    assert not (source / "mirex_sms/analysis/families/sharing.py").exists()
    old.execute("import os")
    for name in ("MIREX_SMS_CACHE", "NUMBA_CACHE_DIR"):
        assert Path(old.value("os.environ[name]", name=name)).is_relative_to(source)


def test_a_job_runs_each_time_that_it_is_called(old):
    job = old.job("total += step; print(total)", total=0, step=3)
    job()
    job()
    assert old.value("total") == 6


def test_a_failure_is_raised_here_and_the_child_goes_on(old):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        old.execute("1 / 0")
    assert old.value("1 + 1") == 2
