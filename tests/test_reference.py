"""The manual's reference, which is generated from docstrings, leaves nothing out."""

import inspect
import pkgutil
import re

import mirex_sms as sms
from mirex_sms import evaluation
from tests.conftest import ROOT

PAGES = "".join(path.read_text("utf-8") for path in sorted(ROOT.glob("docs/reference/*.md")))
NAMES = re.findall(r"^::: (mirex_sms\S+)", PAGES, re.M)


def test_it_has_every_public_name():
    public = {
        f"{module.__name__}.{name}" for module in (sms, evaluation) for name in module.__all__
    }
    assert public - set(NAMES) == set()


def test_its_functions_explain_each_parameter():
    unexplained = [
        f"{function.__name__}({parameter})"
        for function in filter(inspect.isfunction, map(pkgutil.resolve_name, NAMES))
        for parameter in inspect.signature(function).parameters
        if not re.search(rf"\b{parameter}[:`]", function.__doc__.partition("Args:")[2])
    ]
    assert unexplained == []
