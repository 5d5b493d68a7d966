"""Finding a line in music that nothing was fitted to: `python -m evaluation.one_track FOLDER`.

Each polyphonic piece of FOLDER is put on one MIDI track. A query is 12 notes from a random place
of its melody or of another voice, one of them wrong, in another key. The table gives the mean
reciprocal rank of the piece, for the forms of `evaluation.voices`.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from evaluation.voices import FORMS, forms, print_table, reciprocal_rank
from mirex_sms import Collection, Melody
from mirex_sms.formats import midi_bytes

NOTES = 12
KINDS = ("melody", "another voice")


def query_from(line: Melody, rng: np.random.Generator) -> Melody:
    start = int(rng.integers(len(line) - NOTES + 1))
    passage = line.excerpt(start, start + NOTES)
    pitch = passage.pitch + rng.integers(-5, 7)
    pitch[rng.integers(NOTES)] += rng.choice([-2, -1, 1, 2])
    return Melody("query", pitch, passage.onset, passage.duration)


def queries(piece: Melody, rng: np.random.Generator) -> Iterator[tuple[str, Melody]]:
    """One of each of `KINDS`, if the piece has such a line that is long enough."""
    for kind, names in zip(KINDS, (piece.lines[:1], piece.lines[1:]), strict=True):
        if lines := [line for line in map(piece.line, names) if len(line) >= NOTES]:
            yield kind, query_from(lines[rng.integers(len(lines))], rng)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--queries", "count", type=int, help="Take them from only so many pieces.")
def main(folder: Path, count: int | None) -> None:
    pieces = [piece for piece in Collection.open(folder) if piece.polyphony]
    rng, found = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as scratch:
        for number, piece in enumerate(pieces):
            notes = Melody.from_notes(piece.line("merged").notes)
            Path(scratch, f"{number}.mid").write_bytes(midi_bytes(notes))
        merged = Collection.open(scratch)
        for number in rng.permutation(len(pieces))[:count]:
            for kind, query in queries(pieces[number], rng):
                for form, varied in zip(FORMS, forms(query), strict=True):
                    found.append((kind, form, reciprocal_rank(merged, varied, f"{number}.mid")))
    print(f"{len(pieces)} pieces")
    print_table(found)


if __name__ == "__main__":
    main()
