from dataclasses import replace

import numpy as np
import pytest

from evaluation.quality import Benchmark
from mirex_sms import Collection, InputError, Melody, compare, write_collection
from mirex_sms.measures import get_measure
from mirex_sms.measures.align.model import EXACT
from tests.tunes import random_melodies, random_melody, write_midi
from tests.variants import in_turn, moved, varied

RNG = np.random.default_rng(2)
VERSE, CHORUS = random_melody(RNG, 20), random_melody(RNG, 40)
SONG = in_turn(VERSE, CHORUS, id="song.mid")
FAMILY = [SONG] + [varied(SONG, RNG, 0.2, f"variant{n}.mid") for n in range(4)]
COUSIN = in_turn(random_melody(RNG, 16), varied(CHORUS, RNG), id="cousin.mid")  # lacks the verse
MELODIES = [*FAMILY, COUSIN, *random_melodies(260)]


def opened(folder, melodies):
    write_collection(folder / "tunes.sms", melodies)
    return Collection.open(folder / "tunes.sms")


def listed(hits):
    return [(hit.id, hit.score, hit.transposition) for hit in hits]


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    return opened(tmp_path_factory.mktemp("consensus"), MELODIES)


@pytest.mark.parametrize("base", ["align", "ngram", "edit"])
def test_scores_fall_from_one_to_zero_and_exact_occurrences_lead(tunes, base):
    hits = tunes.search(moved(VERSE, 3, 2), f"consensus:base={base}", k=None)
    scores = [hit.score for hit in hits]
    assert len(hits) == len(MELODIES) and scores == sorted(scores, reverse=True)
    assert (hits[0].id, hits[0].transposition) == (SONG.id, 9)
    assert 1 > scores[0] > EXACT >= scores[1] and scores[-1] >= 0


def test_a_relative_without_the_fragment_is_found_through_the_others(tunes):
    by_align, by_consensus = (tunes.search(VERSE, name, k=6) for name in ("align", "consensus"))
    assert COUSIN.id not in {hit.id for hit in by_align}
    assert {hit.id for hit in by_consensus} == {melody.id for melody in (*FAMILY, COUSIN)}


def test_another_base_finds_it_too(tunes):
    query = Melody.from_pitches(VERSE.pitch)
    ranks = (
        [hit.id for hit in tunes.search(query, name, k=None)].index(COUSIN.id)
        for name in ("consensus:base=edit", "edit")
    )
    assert next(ranks) < next(ranks)


@pytest.mark.parametrize("query", [SONG, VERSE, Melody.from_pitches([60, 62, 64, 62])])
def test_the_first_hits_do_not_depend_on_k_or_threads(tunes, query):
    everything = listed(tunes.search(query, k=None, threads=1))
    for k in (1, 10):
        assert listed(tunes.search(query, k=k, threads=2)) == everything[:k]
    exact = [compare(query, tunes[id]).score > EXACT for id, _, _ in everything]
    assert exact[0] and exact == sorted(exact, reverse=True)


@pytest.mark.parametrize("shortlist", [None, 60])
def test_a_filter_only_removes_hits(tmp_path, shortlist):
    kept = {melody.id for melody in MELODIES[3:200]}
    marked = opened(tmp_path, [replace(m, metadata={"kept": str(m.id in kept)}) for m in MELODIES])
    everything, filtered = (
        [
            (hit.id, hit.score, hit.expect, hit.via)
            for hit in marked.search(VERSE, k=None, where=where, shortlist=shortlist)
        ]
        for where in (None, {"kept": "True"})
    )
    assert len(filtered) == (shortlist or len(kept))
    shared = [hit for hit in filtered if hit[0] in {id for id, *_ in everything}]
    assert shared == [hit for hit in everything if hit[0] in kept][: len(shared)]
    assert COUSIN.id in [id for id, *_ in shared[:3]]


def test_a_lifted_hit_names_a_hit_that_is_better_than_chance(tunes):
    hits = {hit.id: hit for hit in tunes.search(VERSE)}
    direct = {hit.id: hit for hit in tunes.search(VERSE, "align")}
    assert direct[hits[COUSIN.id].via].expect < 0.05
    assert hits[SONG.id].via is None and not any(hit.via for hit in direct.values())


def test_no_family_outvotes_the_closest_match(tmp_path):
    rng = np.random.default_rng(5)
    settings = [varied(SONG, rng, 0.5, f"setting{n}.mid") for n in range(12)]
    *_, rival, closest = sorted(settings, key=lambda setting: compare(SONG, setting).score)[:6]
    clan = [replace(rival, id=f"clan{n}.mid") for n in range(12)]
    tunes = opened(tmp_path, [closest, *clan, *MELODIES[6:]])
    assert tunes.search(SONG)[0].id == closest.id


def test_expect_scans_nothing_that_the_search_has_scored(tunes, monkeypatch):
    hits = tunes.search(VERSE)
    expected = get_measure("align").expect(tunes, VERSE, hits.ranking.score)
    monkeypatch.delattr("mirex_sms.measures.align.Align._best")
    assert [hit.expect for hit in hits] == pytest.approx(expected, rel=0.01)


def test_a_query_without_a_relative_lifts_nothing(tunes):
    noise = Melody.from_pitches(np.random.default_rng(3).integers(55, 75, 30))
    hits = tunes.search(noise)
    assert listed(hits) == listed(tunes.search(noise, "align"))
    assert hits.verdict == "No hit is better than chance." and all(hit.by_chance for hit in hits)


def test_exact_occurrences_are_counted_whatever_k_is(tunes):
    motif = Melody.from_pitches(SONG.pitch[:3])
    count = sum(compare(motif, melody).score > EXACT for melody in MELODIES)
    hits = tunes.search(motif, k=2)
    assert hits.exact == count > 10 and hits[0].evidence == "exact"
    assert hits.verdict.startswith(f"{count} melodies contain the query exactly.")
    assert hits[0].expect == pytest.approx(count, abs=2)


def test_an_index_that_grew_ranks_as_a_fresh_one(tmp_path):
    Collection.open(write_midi(tmp_path, MELODIES[::8] + MELODIES[40:])).search(VERSE)
    grown = Collection.open(
        write_midi(tmp_path, [m for m in MELODIES[:40] if m not in MELODIES[::8]])
    )
    assert len(grown.spans()) > 1
    before = listed(grown.search(VERSE, k=None))
    assert before == listed(Collection.open(tmp_path, rebuild=True).search(VERSE, k=None))


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("base", ["align", "edit"])
def test_tiny_collections(tmp_path, count, base):
    tunes = opened(tmp_path, [FAMILY[1], *MELODIES[-2:]][:count])
    hits = tunes.search(SONG, f"consensus:base={base}")
    assert len(hits) == count and hits[0].id == FAMILY[1].id
    assert all(0 <= hit.score < hits[0].score for hit in hits[1:])
    if base == "align":
        assert abs(hits[0].score - compare(SONG, FAMILY[1]).score) < 0.15
        assert hits.better_than_chance


def test_incipit_finds_no_tune_by_its_chorus(tunes):
    assert COUSIN.id not in {hit.id for hit in tunes.search(SONG, "consensus:incipit=true", k=6)}


@pytest.mark.parametrize("settings", ["base=consensus", "base=nothing", "base=edit,incipit=true"])
def test_a_base_that_cannot_serve_is_refused(settings):
    with pytest.raises(InputError):
        get_measure(f"consensus:{settings}")


@pytest.mark.parametrize("measure", ["align", "consensus", "consensus:incipit=true"])
def test_chance(tunes, measure):
    rng = np.random.default_rng(3)
    for query in (SONG, VERSE, varied(VERSE, rng), Melody.from_pitches(VERSE.pitch)):
        assert tunes.search(query, measure).better_than_chance is True
    for length in (12, 60):
        noise = Melody.from_pitches(rng.integers(55, 75, length))
        assert tunes.search(noise, measure).better_than_chance is False
    assert tunes.search(Melody.from_pitches(SONG.pitch[:3]), measure).better_than_chance is False
    assert tunes.search(SONG, "edit").better_than_chance is None


def test_quality_on_the_reference_families(data):
    """The figures that docs/ranking.md gives for the built-in weights."""
    folder = data / "families"
    files = (folder / name for name in ("midi", "labels.tsv", "queries.txt", "fragments.tsv"))
    row = Benchmark(*files).row("", lambda _: get_measure("consensus"), limit=None).split("|")
    figures = [float(cell) for cell in row[3:9]]
    assert figures == pytest.approx([0.861, 0.937, 0.847, 0.993, 0.987, 0.993], abs=0.007)
