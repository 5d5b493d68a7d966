"""What a reader is told of two melodies whose notes have been paired."""

import numpy as np

from mirex_sms.measures.alignment import in_octave
from mirex_sms.melody import Melody


def alike(query: Melody, other: Melody, pairs: np.ndarray, shift: int | None = None) -> np.ndarray:
    """For each pair, whether it is the same note, allowing for the key and for octaves.

    The keys are `shift` apart, from 0 to 11, or else as far as most pairs are.
    """
    ours, theirs = query.pitch[pairs[:, 0]], other.pitch[pairs[:, 1]]
    if query.has_pitch:
        shifts = (theirs - ours) % 12
        return shifts == (np.bincount(shifts, minlength=1).argmax() if shift is None else shift)
    same = np.ones(len(pairs), np.bool_)
    follows = np.diff(pairs[:, 0]) == 1
    same[1:] = ~follows | (np.sign(np.diff(ours)) == np.sign(np.diff(theirs)))
    return same


def semitones(query: Melody, other: Melody, pairs: np.ndarray | None, transposition: int) -> int:
    """A transposition of 0 to 11, in the octave that the paired notes, or else all, are apart.

    Of notes typed without octaves, only the first is drawn where it was meant.
    """
    ours, theirs = query.pitch, other.pitch
    if pairs is not None and len(pairs):
        ours, theirs = ours[pairs[:, 0]], theirs[pairs[:, 1]]
    if not query.has_octaves:
        ours, theirs = ours[:1], theirs[:1]
    apart = theirs - ours if len(ours) == len(theirs) else np.median(theirs) - np.median(ours)
    return in_octave(transposition, apart)
