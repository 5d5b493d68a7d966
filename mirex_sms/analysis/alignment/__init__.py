"""Variants one under another, note against note. docs/families.md explains how."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mirex_sms.analysis.alignment.profile import Profile
from mirex_sms.batch import Batch
from mirex_sms.errors import InputError
from mirex_sms.formats import as_melodies
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.pairs import resemblance_matrix
from mirex_sms.measures.alignment import Alignment
from mirex_sms.measures.registry import pair_alignment
from mirex_sms.melody import Melody

__all__ = ["Alignment", "align_together", "align_variants"]

MOST_MELODIES, MOST_NOTES = 1_000, 2_000
"""Of three or more melodies, and of each of them."""
_REVISIONS = 2


def align_variants(melodies: Iterable[Melody]) -> Alignment:
    """The melodies in the order given, in the key of the first. Two are aligned by `align`.

    Args:
        melodies: The variants.

    Examples:
        >>> alignment = align_variants(tunes[id] for id in ("nursery.abc#1", "nursery.abc#2"))
        >>> alignment.consensus
    """
    given = _lines(melodies)
    return pair_alignment(given[0], given[1], Align()) if len(given) == 2 else align_together(given)


def align_together(melodies: Iterable[Melody]) -> Alignment:
    """From end to end, also for two, where `align` pairs only the passage that fits best."""
    given = _lines(melodies)
    _check(given)
    batch, rows = Batch.of(given), np.arange(len(given))
    order = _closest_first(resemblance_matrix(Align(), batch))
    keys = Align().scan(given[order[0]], batch, rows).transposition
    profile = Profile(given, batch, order[0])
    for row in order[1:]:
        profile.add(row, -int(keys[row]))
    for row in order * _REVISIONS * (len(given) > 1):
        profile.revise(row)
    return Alignment(given, profile.notes(), profile.shifts - profile.shifts[0])


def _lines(melodies: Iterable[Melody]) -> tuple[Melody, ...]:
    """The notes alone: a piece's melody, and what was heard in a recording."""
    return tuple(replace(melody, polyphony=None, curve=None) for melody in as_melodies(melodies))


def _check(melodies: Sequence[Melody]) -> None:
    if not 0 < len(melodies) <= MOST_MELODIES:
        raise InputError(f"can align 1 to {MOST_MELODIES:,} melodies, not {len(melodies):,}")
    for melody in melodies:
        if len(melody) > MOST_NOTES:
            raise InputError(
                f"{melody.id}: too long to align with several others "
                f"(the limit is {MOST_NOTES:,} notes)"
            )


def _closest_first(alike: np.ndarray) -> list[int]:
    """The most central melody, and then always the one that is most like those before it."""
    order = [int(alike.sum(axis=1).argmax())]
    closeness = np.zeros(len(alike))
    while len(order) < len(alike):
        closeness += alike[order[-1]]
        closeness[order[-1]] = -np.inf
        order.append(int(closeness.argmax()))
    return order
