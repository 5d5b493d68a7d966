from dataclasses import replace

import numpy as np
import pytest

from mirex_sms import Collection, Melody, read, write_collection
from mirex_sms.index import segment
from mirex_sms.measures import get_measure, registry
from mirex_sms.measures.align import Align
from mirex_sms.measures.align.sketch import Probe
from mirex_sms.search import shortlist
from tests.formats.samples import midi, track
from tests.tunes import random_melodies, random_melody, write_midi

RNG = np.random.default_rng(5)
TUNE, OTHER = random_melody(RNG, 48, "tune"), random_melody(RNG, 30)
SUITE = replace(
    random_melody(RNG, 5000, "suite"),
    pitch=np.concatenate([random_melody(RNG, 25).pitch for _ in range(200)]),
)


def varied(melody, every=7, **fields):
    """In another key and tempo, with wrong notes."""
    pitch = melody.pitch + 3 + 2 * (np.arange(len(melody)) % every == every - 2)
    changed = {"onset": melody.onset * 2, "duration": melody.duration * 2}
    return replace(melody, pitch=pitch, **changed, **fields)


MELODIES = [
    *(replace(m, metadata={"shelf": str(n % 3)}) for n, m in enumerate(random_melodies(900))),
    *(TUNE, SUITE, Melody.from_pitches(OTHER.pitch, "untimed")),
    *(replace(TUNE.excerpt(0, 1), id="one note"), varied(TUNE.excerpt(20, 48), id="ending")),
]


@pytest.fixture(autouse=True)
def _small_is_large(monkeypatch):
    monkeypatch.setattr(shortlist, "SHORTLIST_FROM", 200)
    monkeypatch.setattr(shortlist, "SMALLEST", 60)


def packed(path, melodies, segment_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segment, "FULL_MELODIES", segment_size)
        write_collection(path, melodies)
    return Collection.open(path)


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    return packed(tmp_path_factory.mktemp("shortlist") / "tunes.sms", MELODIES, 170)


@pytest.mark.parametrize("measure", ["align", "consensus"])
@pytest.mark.parametrize(
    ("query", "source"),
    [
        (varied(TUNE), "tune"),
        (varied(TUNE.excerpt(2, 18)), "tune"),
        (Melody.from_pitches(varied(TUNE).pitch), "tune"),
        (Melody.from_pitches(varied(TUNE, 20).pitch, has_pitch=False), "tune"),
        (varied(OTHER), "untimed"),
        (SUITE.excerpt(3000, 3010), "suite"),
        (varied(SUITE.excerpt(3000, 3040)), "suite"),
        (varied(SUITE), "suite"),
    ],
)
def test_every_kind_of_query_finds_its_source(tunes, measure, query, source):
    hits = tunes.search(query, measure, 3)
    assert (hits[0].id, hits.shortlist) == (source, 60)


def test_openings_are_shortlisted_by_their_openings(tunes):
    query = TUNE.excerpt(20, 40)
    assert tunes.search(query, "align:incipit=true", 1, shortlist=1)[0].id == "ending"


@pytest.mark.parametrize("has_pitch", [True, False])
def test_more_exact_occurrences_than_places_rank_as_in_a_scan(tunes, has_pitch):
    query = Melody.from_pitches([60, 62, 64, 62], has_pitch=has_pitch)
    hits = tunes.search(query, shortlist=20)
    assert hits == tunes.search(query, shortlist=0)
    assert tunes.search(query, k=21, shortlist=0)[-1].score > 0.95


def test_a_query_too_short_for_the_sketches_gets_a_longer_list_or_a_scan(tunes, monkeypatch):
    assert tunes.search(TUNE.excerpt(0, 6)).shortlist is None
    monkeypatch.setattr(shortlist, "SMALLEST", 20)
    assert tunes.search(TUNE.excerpt(0, 6)).shortlist == 160


def test_a_shortlist_changes_no_score_of_align(tunes):
    hits = tunes.search(varied(TUNE), "align", None, shortlist=300)
    expected = get_measure("align").rank(
        tunes, varied(TUNE), tunes.spans(hits.ranking.position), None
    )
    assert len(hits) == 300
    assert all(map(np.array_equal, hits.ranking, expected))


def test_consensus_also_gets_what_only_resembles_the_best_hit(tunes):
    def shortlisted(measure):
        return [hit.id for hit in tunes.search(TUNE.excerpt(0, 16), measure, 20, shortlist=20)]

    assert "ending" in shortlisted("consensus")
    assert "ending" not in shortlisted("align")


def test_the_seed_sweeps_a_part_that_has_its_variants_whatever_the_segments(tmp_path, monkeypatch):
    pitch = np.append(TUNE.pitch[:30], OTHER.pitch[:18])
    variant = varied(replace(TUNE, pitch=pitch), id="other ending")
    voices = (
        random_melody(np.random.default_rng(1), 150),
        replace(variant, pitch=variant.pitch - 24),
    )
    (tmp_path / "duet.mid").write_bytes(midi(*(track(voice.notes) for voice in voices)))
    (duet,) = read(tmp_path / "duet.mid")
    assert len(duet) == 150
    melodies = [*MELODIES, variant, duet]
    swept, estimate, found = [], Probe.estimate, []

    def counting(probe, batch, rows=None):
        swept.append(0 if rows is None else len(rows))
        return estimate(probe, batch, rows)

    monkeypatch.setattr(Probe, "estimate", counting)
    for name, order, size, threads in (("one", 1, 1000, 1), ("many", -1, 90, 2)):
        tunes = packed(tmp_path / f"{name}.sms", melodies[::order], size)
        found.append(tunes.search(TUNE.excerpt(32, 48), shortlist=10, threads=threads))
        assert 120 <= sum(swept) < 300
        swept.clear()
    assert found[0] == found[1]
    assert {"other ending", duet.id} < {hit.id for hit in found[0]}


def test_a_long_best_hit_costs_only_a_few_sweeps(tunes, monkeypatch):
    probes, estimate = set(), Probe.estimate
    monkeypatch.setattr(
        Probe, "estimate", lambda probe, *given: probes.add(probe) or estimate(probe, *given)
    )
    tunes.search(SUITE.excerpt(3000, 3020))
    assert sorted(len(probe.windows) for probe in probes) == [1, 3]


def test_filters_act_before_the_cut(tunes):
    query = tunes["tune0001.mid"]
    hits = tunes.search(query, k=12, where={"shelf": "1"}, exclude_self=True)
    assert (len(hits), hits.shortlist) == (12, 60)
    assert {hit.melody.metadata["shelf"] for hit in hits} == {"1"}
    assert query.id not in [hit.id for hit in hits]


def test_only_a_shortlist_that_was_asked_for_limits_the_hits_and_says_so(tunes, caplog):
    assert len(tunes.search(TUNE, k=80)) == 80
    assert len(tunes.search(TUNE, k=700)) == 700
    assert len(tunes.search(TUNE, k=None)) == len(tunes)
    assert not caplog.text
    assert len(tunes.search(TUNE, k=None, shortlist=30)) == 30
    assert "30 of 905" in caplog.text


def test_other_measures_score_everything_unless_asked(tunes):
    assert tunes.search(TUNE, "edit").shortlist is None
    assert tunes.search(TUNE, "consensus:base=edit").shortlist is None
    assert tunes.search(TUNE, shortlist=0).shortlist is None
    hits = tunes.search(TUNE, "edit", 8, shortlist=8)
    assert {hit.id for hit in hits} == {hit.id for hit in tunes.search(TUNE, "align", 8)}


def test_ties_go_by_id_whatever_the_segments_and_threads(tunes, tmp_path):
    copies = [replace(TUNE, id=f"copy{number:02}") for number in range(40)]
    melodies = [*MELODIES[:300], *copies]
    one = packed(tmp_path / "one.sms", melodies, 1000)
    many = packed(tmp_path / "many.sms", melodies[::-2] + melodies[::2], 45)
    for measure in ("align", "consensus"):
        hits = many.search(varied(TUNE), measure, 25, shortlist=25, threads=2)
        assert hits == one.search(varied(TUNE), measure, 25, shortlist=25, threads=1)
        assert sorted(hit.id for hit in hits) == [copy.id for copy in copies[:25]]


def test_an_updated_index_keeps_its_sketches_and_ranks_as_a_fresh_one(tmp_path):
    old = Collection.open(write_midi(tmp_path, MELODIES[:250]))
    old.prepare()
    (sketch,) = old.index_folder.glob("*.sketch-*")
    inode, query = sketch.stat().st_ino, varied(MELODIES[7])
    assert old.search(query)[0].id == MELODIES[7].id
    (tmp_path / MELODIES[7].id).unlink()
    hits = Collection.open(write_midi(tmp_path, MELODIES[250:260])).search(query, k=12)
    assert sketch.stat().st_ino == inode
    assert hits == Collection.open(tmp_path, rebuild=True).search(query, k=12)
    assert hits.shortlist == 60


@pytest.mark.parametrize("prefix", ["", "consensus:base="])
def test_a_subclass_of_align_gets_all_of_the_ranking(tunes, prefix):
    registry.register(type("Mine", (Align,), {"name": "mine"}))
    mine, ours = (tunes.search(varied(TUNE), prefix + name) for name in ("mine", "align"))
    assert (mine, mine.shortlist, mine.better_than_chance) == (ours, 60, True)


@pytest.mark.parametrize("measure", ["align", "consensus"])
def test_a_list_that_variants_crowd_grows(tmp_path, measure):
    rng = np.random.default_rng(0)
    variants = [
        replace(TUNE, id=f"v{n}", pitch=TUNE.pitch + 2 * (rng.random(len(TUNE)) < 0.2))
        for n in range(80)
    ]
    crowded = packed(tmp_path / "crowd.sms", [*variants, *MELODIES[:900]], 500)
    hits = crowded.search(varied(TUNE), measure)
    assert hits.shortlist == 240
    everything = crowded.search(varied(TUNE), measure, shortlist=0)
    assert len({hit.id for hit in hits} & {hit.id for hit in everything}) >= 9
    assert crowded.search(OTHER, measure).shortlist == 60
