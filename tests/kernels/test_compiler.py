"""Our changes to Numba's compiler must give what Numba gives, types included."""

import itertools

import numba
import numpy as np
import pytest
from numba.core import event

from mirex_sms.kernels.compiler import Compiler, inner

ours = numba.njit(pipeline_class=Compiler)


def extremes(a, b):
    return min(a, b), max(a, b), min(b, a, 3), max(a, 0, b), int(b)


@pytest.mark.parametrize(
    "kinds",
    [
        (np.uint8, np.int8),
        (np.uint32, np.uint32),
        (np.uint64, np.int64),
        (np.float32, np.float64),
        (np.int32, np.float32),
    ],
    ids=str,
)
def test_min_max_and_int_are_numba_s(kinds):
    quick, plain = ours(extremes), numba.njit(extremes)
    values = [np.array([-7, -1, 0, 1, 5, 200]).astype(kind) for kind in kinds]
    if kinds[0] is np.float32:
        values = [np.float32([np.nan, -np.inf, -0.0, 2.5]), np.array([-2.7, 0.0, 2.7])]
    for a, b in itertools.product(*values):
        assert repr(quick(a, b)) == repr(plain(a, b))
    assert quick.nopython_signatures == plain.nopython_signatures


@ours
def arrays(rows, columns, like):
    return np.zeros(rows), np.zeros((rows, columns, 2), like.dtype), np.empty((3, rows), np.bool_)


@pytest.mark.parametrize("rows", [0, 1, 1000])
def test_new_arrays_are_numpy_s(rows):
    arguments = np.int32(rows), np.uint8(5), np.zeros(0, np.uint16)
    for used in arrays(*arguments):
        used.fill(1)  # the next call is likely to get the same memory
    made, wanted = arrays(*arguments), arrays.py_func(*arguments)
    assert [(a.shape, a.dtype) for a in made] == [(a.shape, a.dtype) for a in wanted]
    assert all(a.flags.c_contiguous and a.flags.writeable for a in made)
    assert not made[0].any() and not made[1].any()


@pytest.mark.parametrize(
    ("rows", "columns", "error"),
    [(-1, 1, ValueError), (1, -1, ValueError), (8, 2**60, ValueError), (1, 2**58, MemoryError)],
)
def test_an_impossible_array_is_refused(rows, columns, error):
    with pytest.raises(error):
        arrays(rows, columns, np.zeros(0))


def test_other_forms_are_left_to_numba():
    @ours
    def others(values):
        return min(values), max(1, 2, 3, values[0]), np.zeros(2, dtype=np.int8).itemsize

    assert others(np.array([9, 4])) == (4, 9, 1)


def items(table, flags, row, column):
    table[row, column] += 1.75 * table[column, -1]
    flags[column] = table[row][row] > 6
    table[0] = table[row, 1]
    return table[row, column], flags[column], flags[row]


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, ::2]], ids=["contiguous", "strided"])
@pytest.mark.parametrize("order", "CF")
def test_items_are_read_and_written_as_in_numpy(view, order):
    quick = ours(items)
    for row, column in itertools.product(np.int8([-3, -1, 0, 2]), np.uint32([0, 1, 2])):
        tables = [np.arange(24, dtype=np.int16).reshape(4, 6).copy(order)[view] for _ in "ab"]
        flags = np.zeros(4, bool), np.zeros(4, bool)
        assert quick(tables[0], flags[0], row, column) == items(tables[1], flags[1], row, column)
        assert np.array_equal(*tables) and np.array_equal(*flags)


def test_bounds_can_still_be_checked():
    with pytest.raises(IndexError):
        numba.njit(pipeline_class=Compiler, boundscheck=True)(lambda a: a[len(a)])(np.zeros(2))


@inner
def _mean_from(values, first):
    total = 0
    for value in values[first:]:
        total += value
    return total / max(len(values) - first, 0)


def test_a_kernel_with_inner_functions_and_short_cuts_is_one_compilation():
    @ours
    def means(values, first):
        found = np.zeros(3)
        found[0], found[1] = _mean_from(values, 0), _mean_from(values, int(first))
        found[2] = _mean_from(found, 3)
        return found

    with event.install_recorder("numba:compile") as compiled:
        found = means(np.array([1, 2, 6]), 1.5)
    np.testing.assert_array_equal(found, [3, 4, np.nan])
    assert {e.data["dispatcher"] for _, e in compiled.buffer} == {means}
