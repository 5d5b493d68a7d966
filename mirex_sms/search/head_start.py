"""The first default search on a machine has a second process compile half of its kernels.

While the search reads files and compiles what describes notes, that process compiles what aligns
them. The search never depends on it: what is not in the cache by then, it compiles itself.
"""

import atexit
import gc
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from mirex_sms.batch import Arrays, Batch
from mirex_sms.melody import Melody
from mirex_sms.threads import child_environment, thread_count

if TYPE_CHECKING:
    from mirex_sms.measures import Measure


def give_head_start(measure: "Measure", threads: int | None) -> None:
    """Call this as soon as it is known that a search with `measure` is to come."""
    if measure.pairwise.name == "align" and thread_count(threads) > 1:
        _start()


@cache
def _start() -> None:
    from mirex_sms.kernels.processes import cached, has_cache
    from mirex_sms.measures.align.kernels.lanewise import align_all

    if has_cache(align_all) and not cached(align_all):
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment(),
            )
            threading.Thread(target=process.wait, daemon=True).start()
            atexit.register(process.wait)
            atexit.register(process.kill)


def _compile() -> None:
    """Call the kernels as a search does, on blank notes. What it needs last comes early."""
    from mirex_sms.measures.align import Align
    from mirex_sms.measures.align.notes import PART, Notes

    melody = Melody.from_notes((60 + time, time, 1) for time in range(8))
    batch, align = Batch.alone(melody), Align()
    batch.part(PART, _blank_notes)
    notes, model = Notes.of(batch), align.fitted.model("tune")
    model.align(notes, notes, 3)
    model.cover(notes, notes, np.zeros(1, np.int64))
    model.path(notes, notes, 0)
    align.probe(melody).contained(batch)


def _blank_notes(batch: Batch) -> Arrays:
    from mirex_sms.measures.align.features import NOTE_BYTES, PROFILE

    return {
        "packed": np.zeros((len(batch.pitch), NOTE_BYTES), np.uint8),
        "offsets": batch.offsets,
        "profiles": np.zeros((len(batch), PROFILE), np.uint8),
        "folded_lengths": np.diff(batch.offsets),
        "first": batch.pitch[batch.offsets[:-1]],
    }


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing Numba makes a great many objects and no garbage
    _compile()
