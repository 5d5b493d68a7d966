"""The ways to hear a recording: each run of its stretches as a note, or as several."""

from typing import NamedTuple

import numpy as np

from mirex_sms.curve import FRAME_SECONDS, Curve

MOST_STRETCHES = 120  # that are matched: half a minute of song, or 15 seconds of a reel
HESITATION = 0.65 / FRAME_SECONDS  # a pause that may be no rest of the tune
_BREATH = 0.25 / FRAME_SECONDS  # what is left of it then
_SHAPES = [(1, 1), (2, 1), (3, 1), (4, 1), (1, 2), (2, 2), (1, 3), (1, 4)]  # stretches, notes
_OPENING = 3  # stretches, any of which may be the first that counts, in any of those shapes
FEATURES = (
    "one",
    "sound",
    "length",
    "size",
    "spread",
    "cuts",
    "attacks",
    "silences",
    "notes",
    "notes by length",
    "attack",
    "wobble",
    "pause",
    "leap",
    "quiet",
    "out of tune",
    "first",
    "early",
    "last",
    "skipped",
)
ENDING_FEATURES = ("stop inside", "left inside", "stop at end", "left at end")


class Moves(NamedTuple):
    """Row n is the cut after n stretches, but a move that starts a path comes from row 0."""

    routes: np.ndarray
    """See `kernels`. They are in order of their targets."""
    begins: np.ndarray
    """The first stretch of each."""
    pitch: np.ndarray
    length: np.ndarray
    """log2 of the frames from its first stretch to the next after it."""
    features: np.ndarray
    ending_features: np.ndarray
    """Shape (rows, 2, features): for ending inside a melody, and at its end."""


class _Stretches(NamedTuple):
    """Times are in the recording's usual note, so that a reel is heard as a slow air is."""

    pitch: np.ndarray
    sound: np.ndarray
    pause: np.ndarray
    """The silence after it."""
    attack: np.ndarray
    """From 0 to 1, how much the loudness rises into it."""
    wobble: np.ndarray
    quiet: np.ndarray


def moves_of(curve: Curve) -> Moves:
    """A move over a long pause comes twice: with the pause as a rest, and as a hesitation."""
    curve = curve._replace(stretches=curve.stretches[:MOST_STRETCHES])
    heard, long = _stretches(curve), curve.pauses() >= HESITATION
    moves = _moves(heard)
    if not long.any():
        return moves
    hurried = _moves(
        heard._replace(pause=np.where(long, _BREATH / curve.usual_length(), heard.pause))
    )
    differs = np.abs(hurried.length - moves.length) > 1e-6
    both = [np.concatenate([a, b[differs]]) for a, b in zip(moves[:-1], hurried[:-1], strict=True)]
    order = np.argsort(both[0][:, 1], kind="stable")
    return Moves._make([*(column[order] for column in both), moves.ending_features])


def _moves(heard: _Stretches) -> Moves:
    count = len(heard.pitch)
    listed = [
        (source, stop, notes, stop - stretches)
        for stop in range(1, count + 1)
        for stretches, notes in _SHAPES
        if stretches <= stop
        for source in _sources(stop - stretches, stretches * notes)
    ]
    sources, stops, notes, begins = np.array(listed).T
    members = np.minimum(begins[:, None] + np.arange(4), count - 1)
    within = begins[:, None] + np.arange(4) < stops[:, None]
    inner = within & (members > begins[:, None])
    sounds, pitches = heard.sound[members] * within, heard.pitch[members]

    apart = np.abs(pitches[:, :, None] - pitches[:, None]).clip(0, 2)
    main = np.where(within, (apart * sounds[:, None]).sum(axis=2), np.inf).argmin(axis=1)
    main = begins + main
    close = sounds * (np.abs(pitches - heard.pitch[main, None]) < 1)
    pitch = (close * pitches).sum(axis=1) / close.sum(axis=1)

    time = np.append(0, np.cumsum(heard.sound + heard.pause))
    size = np.append(0, np.cumsum(np.minimum(heard.sound, 1)))
    length, first = np.log2(time[stops] - time[begins]), sources == 0
    intervals = np.diff(heard.pitch, prepend=heard.pitch[0])
    features = {
        "one": 1,
        "sound": np.log2(sounds.sum(axis=1)).clip(-3, 2),
        "length": length.clip(-3, 2),
        "size": size[stops] - size[begins],
        "spread": (sounds * np.abs(pitches - pitch[:, None]).clip(0, 2)).sum(axis=1).clip(0, 3),
        "cuts": stops - begins - 1,
        "attacks": (heard.attack[members] * inner).sum(axis=1),
        "silences": (np.minimum(4 * heard.pause[members - 1], 1) * inner).sum(axis=1),
        "notes": notes - 1,
        "notes by length": (notes - 1) * length.clip(-3, 2),
        "attack": heard.attack[begins],
        "wobble": heard.wobble[main],
        "pause": np.log2(1 + heard.pause[stops - 1]).clip(0, 2),
        "leap": np.abs(pitch - heard.pitch[np.maximum(begins - 1, 0)]).clip(0, 12) / 6,
        "quiet": heard.quiet[main],
        "out of tune": _out_of_tune(intervals[1:], heard.sound),
        "first": first,
        "early": ~first / np.maximum(size[begins], 1),
        "last": stops == count,
        "skipped": first * np.minimum(size[begins], 1),
    }
    table = np.column_stack(np.broadcast_arrays(*(features[name] for name in FEATURES)))
    left = size[-1] - size
    endings = np.zeros((count + 1, 2, len(ENDING_FEATURES)))
    endings[:, 0, :2] = endings[:, 1, 2:] = np.column_stack([np.minimum(left, 1), left])
    return Moves(np.column_stack([sources, stops, notes]), begins, pitch, length, table, endings)


def _sources(begin: int, complexity: int) -> list[int]:
    """A move goes on from the cut before it, or starts a path; late starts are simple moves."""
    starts = begin < _OPENING or complexity == 1
    return [0] * starts + [begin] * (begin > 0)


def _stretches(curve: Curve) -> _Stretches:
    starts, stops = curve.stretches.T
    usual = curve.usual_length()
    loudness = np.maximum.reduceat(curve.loudness[: stops[-1]], starts)
    return _Stretches(
        pitch=curve.steady_pitches(),
        sound=(stops - starts) / usual,
        pause=curve.pauses() / usual,
        attack=np.sqrt(curve.attacks().clip(0, 20) / 20),
        wobble=np.array([min(middle[-1] - middle[0], 1.5) for middle in curve.middles()]),
        quiet=(np.median(loudness) - loudness).clip(0, 15) / 15,
    )


def _out_of_tune(intervals: np.ndarray, sounds: np.ndarray) -> float:
    """0 if the intervals are whole semitones, and about 1 if they are anything."""
    weights = np.minimum(sounds[1:], sounds[:-1]).clip(0, 1) * (np.abs(intervals) > 0.5)
    return float(1 - np.dot(weights, np.cos(2 * np.pi * intervals)) / (weights.sum() + 1))
