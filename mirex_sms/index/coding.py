"""A column of times as a list of its distinct values, and a code of one or two bytes a note."""

from typing import Any

import numpy as np

from mirex_sms.batch import Arrays
from mirex_sms.index.bundle import DamagedError

_MOST_VALUES = 1 << 16


class Coded:
    """The column `name`, of which only the notes that are asked for are decoded."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.values, self.codes = arrays[f"{name}_values"], arrays[f"{name}_codes"]

    def __getitem__(self, notes: Any) -> np.ndarray:
        return self.values.take(self.codes[notes])


def coded(arrays: Arrays, *names: str) -> dict[str, np.ndarray]:
    """The arrays, with each of those float64 columns coded if that makes it smaller."""
    result = dict(arrays)
    for name in names:
        values = np.unique(column := arrays[name])
        kind = np.dtype("u1" if len(values) <= 256 else "<u2")
        size = values.nbytes + kind.itemsize * len(column)
        if len(values) <= _MOST_VALUES and size < column.nbytes:
            del result[name]
            result[f"{name}_values"] = values
            result[f"{name}_codes"] = values.searchsorted(column).astype(kind)
    return result


def decoded(arrays: Arrays, *names: str) -> dict[str, np.ndarray]:
    """The inverse of `coded`, for arrays that another program may have written."""
    result = dict(arrays)
    for name in names:
        values, codes = result.pop(f"{name}_values", None), result.pop(f"{name}_codes", None)
        if values is None or codes is None:
            continue
        if codes.dtype.kind != "u" or values.ndim != 1 or codes.max(initial=0) >= len(values):
            raise DamagedError(f"a segment's column {name!r} has codes without a value")
        result[name] = values.take(codes)
    return result
