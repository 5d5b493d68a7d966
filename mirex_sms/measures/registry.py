"""From `name:key=value,…` to a measure: built in, registered by a call, or an entry point."""

import os
import re
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from mirex_sms.errors import InputError
from mirex_sms.formats import as_melody
from mirex_sms.measures.alignment import Alignment
from mirex_sms.measures.base import Comparison, Measure, built_in_modules
from mirex_sms.measures.functions import function_measure, number
from mirex_sms.measures.sweeps import is_swept
from mirex_sms.melody import Melody

ENTRY_POINTS = "mirex_sms.measures"
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", number: "a number"}
_registered: dict[str, type[Measure]] = {}

T = TypeVar("T", bound=Callable[..., Any])


def register(measure: T, name: str | None = None) -> T:
    """Make a measure usable wherever one is named. Also works as a decorator.

    Args:
        measure: A `Measure` subclass, or a function of two melodies that returns a similarity or
            `(similarity, transposition)`. A function's keyword arguments are the measure's
            parameters.
        name: What to call it; by default a function's name, with `-` for `_`.

    Examples:
        >>> @register
        ... def same_length(query, melody):
        ...     return -abs(len(query) - len(melody))
    """
    kind: type[Measure]
    if isinstance(measure, type) and issubclass(measure, Measure):
        kind, name = measure, name or measure.name
    else:
        name = name or measure.__name__.replace("_", "-")
        kind = function_measure(measure, name)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name):
        raise InputError(f"{name!r} cannot name a measure: use a-z, 0-9, '-', '_' and '.'")
    home = built_in_modules().get(name)
    if home and kind.__module__ != home:
        raise InputError(f"{name!r} cannot name your measure: it is taken by mirex-sms")
    _registered[name] = kind
    return measure


def registered() -> dict[str, type[Measure]]:
    """The measures that have been registered so far, by name."""
    return dict(_registered)


def _load_entry_points(**selection: Any) -> None:
    from importlib.metadata import entry_points

    for point in entry_points(group=ENTRY_POINTS, **selection):
        if point.name not in _registered:
            register(point.load(), point.name)


def all_measures() -> dict[str, type[Measure]]:
    """Every measure, by name in alphabetical order."""
    for module in built_in_modules().values():
        import_module(module)
    _load_entry_points()
    return dict(sorted(_registered.items()))


def get_measure(spec: str | Measure, folder: Path | None = None) -> Measure:
    """The measure that `name` or `name:key=value,key=value` stands for.

    It never runs a file of Python; `load_measure` does.

    Args:
        spec: The name, with any parameters. A `Measure` is returned as it is.
        folder: Where the paths of any files that it names start.
    """
    if isinstance(spec, Measure):
        return spec
    name, _, settings = spec.partition(":")
    name = name.strip().lower()
    if name not in _registered and name.replace("_", "-") in _registered:
        name = name.replace("_", "-")
    if name not in _registered:
        if module := built_in_modules().get(name):
            import_module(module)
        else:
            _load_entry_points(name=name)
    if name not in _registered and name.endswith(".py"):
        raise InputError(
            f"{spec!r}: a file's measure is taken only from -m, an experiment or load_measure"
        )
    if name not in _registered:
        raise InputError(f"unknown measure {name!r}; the measures are {', '.join(all_measures())}")
    return _registered[name](**_parse_settings(_registered[name], settings, folder))


def _parse_settings(kind: type[Measure], settings: str, folder: Path | None) -> dict[str, Any]:
    types = {item.name: item.metadata.get("parse", type(item.default)) for item in fields(kind)}
    cased = {item.name for item in fields(kind) if "parse" in item.metadata}
    files = {item.name for item in fields(kind) if item.metadata.get("file")}
    values: dict[str, Any] = {}
    for setting in filter(str.strip, settings.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        key = key if key in types else key.lower()
        if key not in files:
            text = text if key in cased else text.lower()
        elif folder and text:
            text = str(folder / os.path.expanduser(text))
        if key not in types:
            valid = f"its parameters are {', '.join(types)}" if types else "it has none"
            raise InputError(f"{kind.name} has no parameter {key!r}; {valid}")
        if key in values:
            raise InputError(f"{kind.name}: {key} is given twice")
        if is_swept(text) and key not in files:
            raise InputError(
                f"{kind.name}: give {key} one value here; experiment, compare and index take sweeps"
            )
        try:
            values[key] = _TRUTH[text.lower()] if types[key] is bool else types[key](text)
        except (KeyError, ValueError):
            wanted = _KINDS[types[key]]
            raise InputError(f"{kind.name}: {key} must be {wanted}, not {text!r}") from None
    return values


def pair_alignment(query: Melody, melody: Melody, measure: Measure) -> Alignment:
    """The two note against note, by `align`: with the measure's settings, if it rests on that.

    A recording's match is not note for note, so the notes that were heard stand for it.
    """
    if query.curve is not None:
        query = replace(query, curve=None)
    aligner = measure.pairwise if measure.pairwise.name == "align" else get_measure("align")
    _, line, pairs = aligner.locate(query, melody)
    return Alignment.of_pair(query, line, pairs, aligner.compare(query, melody).transposition)


class PairComparison(Comparison):
    """A `Comparison` that can also show the two melodies note against note."""

    pair: tuple[Melody, Melody, Measure]

    @cached_property
    def alignment(self) -> Alignment:
        return pair_alignment(*self.pair)


def compare(query: Melody, melody: Melody, measure: str | Measure = "align") -> PairComparison:
    """The similarity of two melodies: the score that a search for `query` gives `melody`.

    Args:
        query: The first melody. Under some measures the order matters a little.
        melody: The second.
        measure: A `Measure`, or its `name` or `name:key=value,key=value`.

    Examples:
        >>> compare(query, tune, measure="fldc:m=5,k=2").score
    """
    query, melody, measure = as_melody(query), as_melody(melody), get_measure(measure)
    found = PairComparison(*measure.compare(query, melody))
    found.pair = query, melody, measure
    return found
