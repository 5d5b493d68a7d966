"""What one request may ask for. docs/site.md lists these."""

from dataclasses import replace

from mirex_sms.errors import InputError
from mirex_sms.melody import Melody

UPLOAD_BYTES = 1 << 20
RECORDING_BYTES = 16 << 20
UPLOAD_MELODIES = 20
UPLOAD_SECONDS = 10
SMALL_UPLOAD_BYTES = 64 << 10
SMALL_UPLOAD_SECONDS = 2
SMALL_UPLOADS_WAITING = 32
ENGRAVING_SECONDS = 5
COMPILING_SECONDS = 300
SHORT_ENGRAVING_NOTES = 900
SMALL_SCORE_BYTES = 12 << 10
LARGE_SCORES_BYTES = 48 << 10
"""Compressed, of all the larger scores that are read again for one list of tunes."""
WAITING = 12
WAITING_SECONDS = 45
RETRY_SECONDS = 10
QUERY_NOTES = 2_000
QUERY_QUARTERS = 4_000
QUERY_CHARACTERS = 50_000
HITS = 5_000
FINDING_SECONDS = 8
HITS_ON_A_PAGE = 100
LISTED = 1_000
SHORTLIST = 5_000
FILTERS = 20
WORDS = 10
PARAMETERS = {"m": 24, "n": 24, "k": 5}
"""The most that a measure's parameters of these names may be."""


def checked(melody: Melody) -> Melody:
    if len(opening(melody)) < len(melody) or _ends(melody)[0] > QUERY_QUARTERS:
        raise InputError(
            f"{melody.id}: too long for this site, whose limit is {QUERY_NOTES:,} notes "
            f"and {QUERY_QUARTERS:,} quarter notes; use a passage"
        )
    return melody


def _ends(melody: Melody) -> list[float]:
    notes = slice(QUERY_NOTES)
    return (melody.onset[notes] + melody.duration[notes] - melody.onset[0]).tolist()


def opening(melody: Melody) -> Melody:
    """As much of the melody as a query may have, and at least its first note."""
    ends = _ends(melody)
    stop = next((n for n, end in enumerate(ends) if end > QUERY_QUARTERS), len(ends))
    if stop == len(melody):
        return melody
    return replace(melody.excerpt(0, max(stop, 1)), source=melody.source)
