"""A recording in *takes*: a singer may talk first, start again, go back, or add a verse.

No one path follows that, so each take is matched by itself too, and their evidence adds up.
"""

import numpy as np

from mirex_sms.curve import FRAME_SECONDS, Curve
from mirex_sms.measures.align.sung.moves import HESITATION

_FEWEST = 5  # stretches of a take
_LONGEST = 13 / FRAME_SECONDS  # a longer one is cut at a breath
_OTHERS = 0.6  # the weight of each take but the best: it may repeat that one, and its luck


def takes_of(curve: Curve) -> list[Curve]:
    """The parts of the curve between its long pauses, in order."""
    stretches, pauses = curve.stretches, curve.pauses()
    if len(stretches) < 2 * _FEWEST:
        return [curve]
    margin = _FEWEST
    if pauses[margin - 1 : -margin].max() < HESITATION:
        if stretches[-1, 1] - stretches[0, 0] <= _LONGEST:
            return [curve]
        margin = max(margin, len(stretches) // 3)
    halves = np.split(stretches, [margin + pauses[margin - 1 : -margin].argmax()])
    return [take for half in halves for take in takes_of(curve._replace(stretches=half))]


def together(nats: np.ndarray) -> np.ndarray:
    """Each melody's nats, from a row of them for each take. A take that fits badly is left out."""
    best, *others = np.sort(nats, axis=0)[::-1]
    return best + _OTHERS * np.maximum(others, 0).sum(axis=0)
