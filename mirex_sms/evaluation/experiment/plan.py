"""What an experiment is, and its TOML file. docs/experiments.md lists the keys."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mirex_sms.errors import InputError
from mirex_sms.evaluation.experiment.programs import Program
from mirex_sms.evaluation.experiment.systems import MeasureSystem, RecordedRun, System
from mirex_sms.evaluation.metrics import get_metric
from mirex_sms.formats import check_voice
from mirex_sms.tables import read_text


@dataclass(frozen=True)
class Experiment:
    """A collection, queries, what is relevant to them, and the systems to compare.

    Args:
        collection: A folder, a file of many tunes or a packed collection.
        systems: Each is a `MeasureSystem`, a `Program` or a `RecordedRun`.
        queries: Files and folders. Without any, under `labels`, every melody that has a relative is
            a query.
        judgments: A file of judgments; by default `judgments.qrels` in the queries' folder.
        labels: A table of id and family, in place of judgments.
        classes: A table of query and class; by default `queries.csv` in the queries' folder.
        metrics: The main table's columns; by default MIREX's that apply.
        main_metric: Orders the systems, and is drawn. By default it is the first of `metrics`; or
            AP under labels, Fine if there are fine grades, and else ADR.
        title: The report's heading.
        seed: Draws cut queries, held-out queries and bootstrap samples.
        voice: What to take from polyphonic files.

    Examples:
        >>> systems = [MeasureSystem("align", "align"), Program("mine", ["./mine", "{query}"])]
        >>> Experiment(Path("tunes"), systems, queries=[Path("queries")], labels=Path("labels.csv"))
    """

    collection: Path
    systems: Sequence[System]
    queries: Sequence[Path] = ()
    query_ids: Path | None = None
    """A list of melodies of the collection that are queries too."""
    cut: Mapping[str, Any] | None = None
    """Arguments of `make_queries`, for a set that is cut from the collection."""
    judgments: Path | None = None
    labels: Path | None = None
    classes: Path | None = None
    metrics: Sequence[str] = ()
    main_metric: str | None = None
    title: str = "Melodic similarity"
    seed: int = 0
    voice: str = "any"
    source: Path | None = field(default=None, compare=False)
    """The file that it was read from."""
    held_out: float | Path = 0.5
    """With a sweep, the share of the queries that is reported on, or a list of their ids."""

    def __post_init__(self) -> None:
        names = [system.name for system in self.systems]
        if not names:
            raise InputError('lists no systems; add one, such as: measures = ["align"]')
        for name in names:
            if not (name.strip() and name.isprintable()) or names.count(name) > 1:
                raise InputError(f"each system needs a name of its own, not {name!r}")
        if self.judgments and self.labels:
            raise InputError("give either judgments or labels, not both")
        if self.cut is not None and (self.judgments or self.query_ids or self.queries):
            raise InputError("queries that are cut bring their own judgments, and stand alone")
        if not (self.queries or self.query_ids or self.labels or self.cut is not None):
            raise InputError('lists no queries; add some, such as: queries = "queries/"')
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")
        if not (isinstance(self.held_out, Path) or 0 < self.held_out < 1):
            raise InputError(f"held_out must be between 0 and 1, or a file, not {self.held_out}")
        for metric in filter(None, [*self.metrics, self.main_metric]):
            get_metric(metric)
        check_voice(self.voice)

    @property
    def inputs(self) -> list[Path]:
        """The files and folders that it reads."""
        runs = [system.path for system in self.systems if isinstance(system, RecordedRun)]
        files = self.query_ids, self.judgments, self.labels, self.classes, self.source
        listed = [self.held_out] if isinstance(self.held_out, Path) else []
        return [self.collection, *self.queries, *filter(None, files), *runs, *listed]


_TEXT, _WHOLE, _FLAG = ("text", str), ("a whole number", int), ("true or false", bool)
_TEXTS = ("a list of texts", list)
_SHARED = {
    "k": ('a whole number or "all"', int, str),
    "exclude_self": _FLAG,
    "shortlist": _WHOLE,
    "timeout": ("a number of seconds", int, float),
}
_FILES = ("collection", "query_ids", "judgments", "labels", "classes")
_TOP = {
    **dict.fromkeys([*_FILES, "title", "main_metric"], _TEXT),
    "queries": ("a path, a list of paths or a table", str, list, dict),
    "measures": _TEXTS,
    "metrics": _TEXTS,
    "system": ("tables, each headed [[system]]", list),
    "seed": _WHOLE,
    "held_out": ("a share such as 0.5, or a path", float, str),
    "voice": ("text or a number", str, int),
    **_SHARED,
}
_CUT = {"count": _WHOLE, "length": _WHOLE, "classes": _TEXTS, "transpose": _FLAG, "tempo": _FLAG}
_SYSTEMS: dict[str, dict[str, Any]] = {
    "measure": {"measure": _TEXT, "shortlist": _WHOLE},
    "command": {
        **dict.fromkeys(["command", "setup", "depends"], _TEXTS),
        "timeout": _SHARED["timeout"],
    },
    "run": {"run": _TEXT},
}


def read_experiment(path: str | Path) -> Experiment:
    """The experiment of a TOML file, whose paths are relative to that file.

    Args:
        path: The file.
    """
    path = Path(path)
    text = read_text(path)
    try:
        return _experiment(tomllib.loads(text), path)
    except tomllib.TOMLDecodeError as error:
        hint = "; write paths with /, not \\" * ("\\" in text)
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _check(table: Mapping[str, Any], keys: Mapping[str, Any], where: str = "") -> None:
    for key, value in table.items():
        if key not in keys:
            close = difflib.get_close_matches(key, keys, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(keys)}"
            if where and key in _TOP and key not in _SHARED:
                hint = "it belongs above the first [table]"
            raise InputError(f"unknown key {key!r}{where}; {hint}")
        wanted, *types = keys[key]
        items = value if type(value) is list else ()
        inner = dict if key == "system" else str
        if type(value) not in types or any(type(item) is not inner for item in items):
            raise InputError(f"{key}{where} must be {wanted}, not {value!r}")


def _experiment(table: dict[str, Any], source: Path) -> Experiment:
    _check(table, _TOP)
    if "collection" not in table:
        raise InputError('names no collection; add one, such as: collection = "tunes/"')
    folder = source.parent
    shared = {key: table[key] for key in _SHARED if key in table}
    entries = [{"measure": measure} for measure in table.get("measures", ())]
    fields: dict[str, Any] = {
        key: table[key] for key in ("title", "seed", "metrics", "main_metric") if key in table
    }
    fields |= {key: _existing(folder, table[key]) for key in _FILES if key in table}
    if (held_out := table.get("held_out")) is not None:
        fields["held_out"] = _existing(folder, held_out) if type(held_out) is str else held_out
    queries = table.get("queries", [])
    if isinstance(queries, dict):
        _check(queries, _CUT, " of [queries]")
        fields["cut"] = queries
    else:
        listed = [queries] if isinstance(queries, str) else queries
        fields["queries"] = [_existing(folder, name) for name in listed]
    systems = [_system(entry, shared, folder) for entry in [*entries, *table.get("system", ())]]
    voice = check_voice(table.get("voice", "any"))
    return Experiment(systems=systems, voice=voice, source=source, **fields)


def _existing(folder: Path, name: str) -> Path:
    path = folder / Path(name).expanduser()
    if not (name and path.exists()):
        raise InputError(f"{path}: no such file or folder (paths start at the experiment's file)")
    return path


def _system(entry: dict[str, Any], shared: dict[str, Any], folder: Path) -> System:
    kinds = [kind for kind in _SYSTEMS if kind in entry]
    if len(kinds) != 1:
        raise InputError("each [[system]] needs exactly one of measure, command and run")
    keys = {"name": _TEXT, "k": _SHARED["k"], "exclude_self": _FLAG, **_SYSTEMS[kinds[0]]}
    _check(entry, keys, " of a [[system]]")
    fields = {key: value for key, value in (shared | entry).items() if key in keys}
    if fields.get("k") == "all":
        fields["k"] = None
    if "measure" in fields:
        return MeasureSystem(**{"name": fields["measure"], "folder": folder, **fields})
    if "run" in fields:
        path = _existing(folder, fields.pop("run"))
        return RecordedRun(**{"name": path.name, "path": path, **fields})
    fields["depends"] = [_existing(folder, name) for name in fields.get("depends", ())]
    name = Path(fields["command"][0]).name if fields["command"] else ""
    return Program(**{"name": name, "folder": folder, **fields})
