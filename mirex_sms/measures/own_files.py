"""Measures from a user's Python file, named as `FILE.py:name`.

Only this module runs a file, and only the command line and an experiment lead here.
`get_measure` runs none, so names from requests and from stored files are safe to give to that.
"""

import ast
import hashlib
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache, partial
from inspect import isclass, signature
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from mirex_sms.errors import InputError
from mirex_sms.measures import registry
from mirex_sms.measures.base import Measure, built_in_modules
from mirex_sms.measures.functions import function_measure
from mirex_sms.source import PACKAGE

_REFERENCE = re.compile(
    r"(?i)(^\s*consensus\s*:(?:.*,)?\s*base\s*=|^)\s*(.+?\.py)\s*(?::\s*([\w-]*)|$)"
)
_lock = threading.RLock()
_imported: set[str] = set()  # modules that users' files brought in


class Source(NamedTuple):
    """A file as it was read. It goes to a cluster's workers, which need not have the file."""

    path: Path
    code: bytes
    digest: str
    """Of the code, and of the modules beside it that it imports."""
    beside: frozenset[str]
    """The files of those modules."""


def load_measure(spec: str | Measure, folder: Path | None = None) -> Measure:
    """As `get_measure`, but `FILE.py:name:key=value` runs that file and takes its measure.

    Args:
        spec: The name, with any parameters. Give only names that you trust.
        folder: Where the paths that it names start.
    """
    named = loaded_name(spec, folder) if isinstance(spec, str) else spec
    return registry.get_measure(named, folder)


def loaded_name(spec: str, folder: Path | None = None) -> str:
    """`spec` with the name of a measure, now registered, in the place of its `FILE.py:name`."""
    if not (found := _reference(spec)):
        return spec
    path = (folder or Path()) / os.path.expanduser(found[2])
    with _lock:
        return found[1] + _registered(_read(path), found[3] or "").name + spec[found.end() :]


def is_from_file(measure: Measure) -> bool:
    """Whether `files_digest` follows its code, so that its answers can be kept."""
    return hasattr(measure.pairwise, "source_file")


def adopt(spec: str) -> str:
    """Make the settings in `spec` the defaults of its measure, which is from a file; its name."""
    measure = registry.get_measure(spec)
    if not hasattr(measure, "source_file"):
        raise InputError(f"{spec}: is there already; -m adds a measure of your own, FILE.py:name")
    defaults = [
        (item.name, item.type, field(default=getattr(measure, item.name), metadata=item.metadata))
        for item in fields(measure)
    ]
    kind = make_dataclass("Adopted", defaults, bases=(type(measure),), frozen=True)
    kind.__doc__, kind.__module__ = measure.__doc__, measure.__module__
    registry.register(kind)
    return measure.name


def _reference(spec: str) -> re.Match[str] | None:
    """The file of the measure or of its base, and not one that is another parameter's value."""
    found = _REFERENCE.match(spec)
    return None if not found or re.search(r":\s*\w+\s*=", found[2]) else found


def _read(path: Path) -> Source:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    with _blamed(path):
        code, digest = path.read_bytes(), hashlib.blake2b(digest_size=8)
        for file in (files := sorted(_with_imports(path.resolve()))):
            digest.update(file.read_bytes())
    return Source(path.resolve(), code, digest.hexdigest(), frozenset(map(str, files)))


def _with_imports(path: Path) -> set[Path]:
    found, waiting = {path}, [path]
    while waiting:
        file = waiting.pop()
        for node in ast.walk(ast.parse(file.read_bytes(), str(file))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                for name in [module] if module else [alias.name for alias in node.names]:
                    top = path.parent / name.partition(".")[0]
                    if top.name == PACKAGE.name:  # a checkout of this package, not the user's code
                        continue
                    beside = {top.with_suffix(".py"), *top.rglob("*.py")}
                    new = set(filter(Path.is_file, beside)) - found
                    found |= new
                    waiting += new
    return found


@contextmanager
def _blamed(path: Path) -> Iterator[None]:
    """A fault in the user's code as one line, with its place in their file."""
    try:
        yield
    except InputError:
        raise
    except SyntaxError as error:
        place = f"{error.filename or path}, line {error.lineno}"
        raise InputError(f"{place}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{path}{''.join(lines[-1:])}: {cause}") from error


@cache
def _module(source: Source) -> ModuleType:
    for name, old in list(sys.modules.items()):  # they may have changed since they were imported
        if name in _imported and getattr(old, "__file__", None) in source.beside:
            del sys.modules[name]
    known = set(sys.modules)
    module = ModuleType(f"{source.path.stem}_{source.digest}")
    module.__file__ = str(source.path)
    sys.modules[module.__name__] = module
    if str(source.path.parent) not in sys.path:
        sys.path.append(str(source.path.parent))
    with _blamed(source.path), redirect_stdout(sys.stderr):
        exec(compile(source.code, source.path, "exec", dont_inherit=True), vars(module))
    _imported.update(sys.modules.keys() - known - {module.__name__})
    return module


def _find(source: Source, wanted: str) -> tuple[str, Any]:
    """The function or class of that name, and the name that it has as a measure."""
    module, offered = _module(source), {}
    for key, value in vars(module).items():
        is_class = isclass(value) and issubclass(value, Measure) and hasattr(value, "name")
        if is_class or (callable(value) and not isclass(value)):
            name = value.name if is_class else key.lower().replace("_", "-").strip("-")
            if wanted == key:
                return name, value
            if getattr(value, "__module__", None) == module.__name__ and key[0] != "_":
                offered[name] = key
    if key := offered.get(wanted.lower(), ""):
        return wanted.lower(), getattr(module, key)
    fault = f"has no measure {wanted!r}" if wanted else "name a measure, as in FILE.py:name"
    raise InputError(f"{source.path}: {fault}; it defines {', '.join(offered.values()) or 'none'}")


def _registered(source: Source, wanted: str) -> type[Measure]:
    """Under its own name, or with its file's in front if another measure has that."""
    before = registry.registered()
    name, _ = _find(source, wanted)
    for key, kind in before.items():  # what the file registers must not displace another's
        registry.register(kind, key)
    prefix = re.sub(r"[^a-z0-9]+", "-", source.path.stem.lower()).strip("-") or "file"
    while name in built_in_modules() or (name in before and _home(before[name]) != source.path):
        name = f"{prefix}.{name}"
    return registry.register(_kind(source, wanted, name))


def _home(kind: type[Measure]) -> Path:
    return Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")


@cache
def _kind(source: Source, wanted: str, label: str) -> type[Measure]:
    _, found = _find(source, wanted)
    base: Any = found
    if not isclass(found):
        try:
            signature(found).bind("query", "melody")
        except (TypeError, ValueError):
            cause = "must take two melodies, and have a default for every other argument"
            raise InputError(f"{source.path}: {wanted} {cause}") from None
        base = function_measure(found, label)

    @dataclass(frozen=True)
    class FileMeasure(base):
        __doc__ = base.__doc__
        __module__ = _module(source).__name__
        name, source_file = label, source.path

        @property
        def files_digest(self) -> str:
            texts = (getattr(self, item.name) for item in fields(self))
            files = (Path(text) for text in texts if type(text) is str and os.path.isfile(text))
            sums = (hashlib.blake2b(file.read_bytes(), digest_size=8) for file in files)
            return "+".join([source.digest, *(digest.hexdigest() for digest in sums)])

        def scan(self, *arguments: Any, **options: Any) -> Any:
            with _blamed(source.path):
                return super().scan(*arguments, **options)

        def __reduce__(self) -> tuple[Any, ...]:
            settings = {item.name: getattr(self, item.name) for item in fields(self)}
            return partial(_revived, source, wanted, label), (settings,)

    return FileMeasure


def _revived(source: Source, wanted: str, name: str, settings: dict[str, Any]) -> Measure:
    with _lock:
        return registry.register(_kind(source, wanted, name))(**settings)
