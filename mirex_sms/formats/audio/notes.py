"""From a pitch track to its stretches of steady pitch, and from those to notes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mirex_sms.curve import FRAME_SECONDS, QUARTER_SECONDS, Curve
from mirex_sms.formats.audio.pitch import Track
from mirex_sms.kernels.paths import cheapest_path

_CLEAR = 0.5  # the clarity from which a frame has a pitch
_RANGE_DB, _BACKGROUND_DB = 28, 12  # below the loud frames
_LASTING, _PEAK_DB = 75, 6  # frames, and how far above so many the loud ones are: a beep is higher
_HOLD = 3.5  # frames for which a pitch must be a semitone off to start a stretch
_DIP_DB = 2.5  # a fall and rise in loudness that starts a stretch
SHORTEST_STRETCH = 3  # frames
_HELD = 6  # frames; noise seems to have a pitch now and then, but does not hold one
SEMITONE_STEPS, DECIBEL_STEPS = 16, 1  # to which a curve is rounded
_ATTACK_DB = 6  # a rise that starts a note
_SAME = 0.9  # semitones, within which a note may waver
_GLIDE = 0.55  # of the usual note, under which a stretch may be the way to or from another


def curve_of(track: Track) -> Curve | None:
    """None if no pitch is held. It cuts too often rather than too seldom."""
    pitched = _pitched(track)
    if not len(frames := np.flatnonzero(pitched)):
        return None
    pitch = track.pitch[frames].astype(np.float32)
    levels = np.arange(pitch.min(), pitch.max() + 0.25, 0.25, dtype=np.float32)
    level = cheapest_path(np.minimum(np.abs(pitch[:, None] - levels), 2), 2 * _HOLD, _HOLD)
    cuts = np.append(True, (np.diff(level) != 0) | (np.diff(frames) > 1))
    near_a_cut = sliding_window_view(np.pad(cuts, 2), 5).any(axis=1)
    firsts = np.flatnonzero(cuts | (_dips(track.loudness)[frames] & ~near_a_cut))
    starts, counts = frames[firsts], np.diff(firsts, append=len(frames))
    stretches = np.column_stack([starts, starts + counts])[counts >= SHORTEST_STRETCH]
    held = counts[counts >= _HELD].sum()
    if held * FRAME_SECONDS < 0.5 or held < 0.4 * len(frames):
        return None
    inside = frames[np.repeat(counts >= SHORTEST_STRETCH, counts)]
    pitch = np.full(len(pitched), np.nan, np.float32)
    pitch[inside] = np.rint(track.pitch[inside] * SEMITONE_STEPS) / SEMITONE_STEPS
    loudness = np.rint(track.loudness * DECIBEL_STEPS).astype(np.float32) / DECIBEL_STEPS
    heard = slice(stretches[0, 0], stretches[-1, 1])
    return Curve(pitch[heard], loudness[heard], stretches - heard.start)


def _pitched(track: Track) -> np.ndarray:
    """Clear frames, but not the room's: those that are faint, or quiet and far off or unvarying."""
    clear = track.clarity > _CLEAR
    if not clear.any():
        return clear
    levels = np.sort(track.loudness[clear])
    lasting = levels[-min(_LASTING, len(levels))]
    below = min(np.quantile(levels, 0.95), lasting + _PEAK_DB) - track.loudness
    loud = below < _BACKGROUND_DB
    near = np.abs(track.pitch - np.median(track.pitch[clear & loud])) < 11
    quiet = clear & ~loud & near & (below < _RANGE_DB)
    return (clear & loud) | (quiet & ~_humming(track, quiet))


def _humming(track: Track, quiet: np.ndarray) -> np.ndarray:
    """The frames at the usual pitch and level of the quiet ones, if only a machine is so steady."""
    if quiet.sum() < _LASTING:
        return np.zeros_like(quiet)
    off_pitch = np.abs(track.pitch - np.median(track.pitch[quiet]))
    usual = (off_pitch < 0.5) & (track.loudness < np.median(track.loudness[quiet]) + 3)
    return usual & ((quiet & usual & (off_pitch < 0.15)).sum() >= _LASTING)


def _dips(loudness: np.ndarray) -> np.ndarray:
    around = sliding_window_view(np.pad(loudness, 6, "edge"), 13)
    rim = np.minimum(around[:, :6].max(axis=1), around[:, 7:].max(axis=1))
    return (loudness <= around[:, 3:10].min(axis=1)) & (rim - loudness > _DIP_DB)


def notes_of(curve: Curve) -> np.ndarray:
    """Rows of pitch, onset and duration. Glides and waverings join the note that they belong to."""
    pitch, attack = curve.steady_pitches(), curve.attacks()
    starts, stops = curve.stretches.T
    frames = stops - starts
    brief = frames < _GLIDE * curve.usual_length()
    legato = (starts[1:] - stops[:-1] < SHORTEST_STRETCH) & (attack[1:] < _ATTACK_DB)
    steps = np.abs(np.diff(pitch))
    scoop = brief[:-1] & (steps < 4)
    fall = brief[1:] & ~np.append(legato[1:], False)
    firsts = np.flatnonzero(np.append(True, ~(legato & ((steps < _SAME) | scoop | fall))))
    groups = np.split(np.arange(len(pitch)), firsts[1:])
    main = np.array([group[frames[group].argmax()] for group in groups])
    onset, end = starts[firsts], np.maximum.reduceat(stops, firsts)
    quarters = FRAME_SECONDS / QUARTER_SECONDS
    notes = [_in_tune(pitch[main], frames[main]), onset * quarters, (end - onset) * quarters]
    return np.column_stack(notes).round(3)


def _in_tune(pitch: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The nearest semitones, in a tuning that follows the singer's."""
    phases = np.sqrt(frames) * np.exp(2j * np.pi * pitch)
    notes = np.arange(len(pitch))
    nearby = (0.8 ** np.abs(notes[:, None] - notes) * phases).sum(axis=1)
    return np.rint(pitch - np.unwrap(np.angle(nearby)) / (2 * np.pi))
