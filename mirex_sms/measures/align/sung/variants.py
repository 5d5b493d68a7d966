"""`consensus` for a recording: the variants of its best hit follow that hit."""

from collections.abc import Sequence

import numpy as np

from mirex_sms.measures.align import Align
from mirex_sms.measures.align.sung import Hearing
from mirex_sms.measures.base import Measure
from mirex_sms.measures.corpus import Corpus, Reranking, Span, best_places, sampled
from mirex_sms.measures.expectation import LINE
from mirex_sms.melody import Melody, notes_alone

_VARIANTS = 200  # at most
_BEHIND, _IF_DISTANT = 1, 3  # nats behind the best hit: for a copy, and more for a score of 0
_TUNE, _PASSAGE = 256, 64  # notes; of a longer piece, only the passage that was sung counts


def followed(
    consensus: Measure, hearing: Hearing, corpus: Corpus, spans: Sequence[Span], threads: int
) -> Reranking:
    """All the melodies of the spans. Only a hit that is better than chance lifts others."""
    align, query = consensus.pairwise, hearing.query
    assert isinstance(align, Align)
    found = align.scan_spans(query, spans, None, threads)
    sample = align.sample_scores(corpus, query, found)
    (best,) = best_places(found.position, found.score, 1)
    if align.expect(corpus, query, found.score[best], sample) >= LINE:
        return Reranking.of(found, {}, sample)
    seed = _tune(align, query, corpus.melody(found.position[best]))
    if len(seed) < 2:
        return Reranking.of(found, {}, sample)
    alike = consensus.rank(corpus, seed, spans, _VARIANTS, threads)
    expect = consensus.expect(corpus, seed, alike.score, sampled(alike))
    assert expect is not None
    alike = alike.take(expect < LINE)

    order = np.argsort(found.position)
    places = order[found.position[order].searchsorted(alike.position)]
    behind = _BEHIND + _IF_DISTANT * (1 - alike.score)
    offered = hearing.scores(hearing.nats(found.score[best]) - behind)
    lifted = offered > found.score[places]
    found.score[places[lifted]] = offered[lifted]
    semitones = alike.transposition[lifted] + found.transposition[best]
    found.transposition[places[lifted]] = semitones % 12
    via = dict.fromkeys(alike.position[lifted].tolist(), int(found.position[best]))
    return Reranking.of(found, via, sample)


def _tune(align: Measure, query: Melody, piece: Melody) -> Melody:
    if len(piece) <= _TUNE and not piece.polyphony:
        return piece
    name, line, pairs = align.locate(query, piece)
    if name == "merged" and pairs is not None:
        return notes_alone(line, pairs[:, 1])
    first = 0 if pairs is None or len(line) <= _TUNE else int(pairs[0, 1])
    return line.excerpt(first, first + (_PASSAGE if len(line) > _TUNE else _TUNE))
