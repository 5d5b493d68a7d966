import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import mirex_sms as sms
from mirex_sms.analysis.families import Member, candidates, find_families, links
from mirex_sms.analysis.families.membership import Memberships, Ties
from mirex_sms.analysis.families.sharing import most_shared, runs_before
from mirex_sms.analysis.labels import b_cubed, labels_of
from mirex_sms.batch import Batch
from mirex_sms.formats.corpora import corpus_files
from mirex_sms.measures import get_measure
from mirex_sms.measures.align.pairs import Resemblances, resemblance_matrix
from mirex_sms.measures.corpus import Span
from mirex_sms.tables import csv_text
from tests.kin import by_folder, collection, kin, tune, variant
from tests.twins import families as twin
from tests.variants import in_turn, varied


def agreement(tunes, measure="align"):
    return b_cubed(find_families(tunes, measure).as_dict(), by_folder(tunes)).f


@pytest.mark.parametrize(
    "sizes",
    [[1], [2], [1, 1], [2, 1], [1] * 12, [25], [12, 9, 15], [3, 2, 2, *[1] * 60], [250, 5, 1]],
    ids=lambda sizes: f"{sum(sizes)} in {len(sizes)}",
)
def test_planted_families_are_found_whatever_their_sizes(tmp_path, sizes):
    assert agreement(collection(tmp_path, kin(sizes))) > 0.97


@pytest.mark.parametrize("measure", ["ncd-lzfc", "edit:rep=interval", "ngram:n=8,rep=pitch-class"])
def test_other_measures_need_no_threshold_either(tmp_path, measure):
    rng = np.random.default_rng(1)
    melodies = [
        replace(
            variant(source, rng, f"{family}/{n}.mid", 0.05),
            onset=source.onset,
            duration=source.duration,
        )
        for family, source in enumerate(tune(rng, 60) for _ in range(8))
        for n in range(1 + family % 4)
    ]
    assert agreement(collection(tmp_path, melodies), measure) > 0.9


def test_a_grown_collection_is_grouped_as_a_fresh_one_from_few_new_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(links, "_ALL_SCORED", 0)
    monkeypatch.setattr(candidates, "CANDIDATES", 12)
    monkeypatch.setattr(candidates, "_SHARERS", 10)
    scored, score = [], Resemblances.__call__
    monkeypatch.setattr(
        Resemblances, "__call__", lambda *call: scored.append(len(call[1])) or score(*call)
    )
    melodies = kin([20, 4, 3, 3, *[1] * 200])
    find_families(collection(tmp_path, melodies[1:]))
    at_first, scored[:] = sum(scored), []
    (tmp_path / melodies[22].id).unlink()
    grown = find_families(collection(tmp_path, melodies[:1]), threads=1)
    assert 0 < sum(scored) < at_first / 5
    tunes = collection(tmp_path, [], rebuild=True)
    assert grown.rows() == find_families(tunes, threads=3).rows()
    assert agreement(tunes) > 0.97


@pytest.mark.parametrize("seed", range(10))
def test_candidates_are_the_twin_s(seed):
    rng = np.random.default_rng(seed)
    owned = sorted(
        zip(rng.integers(25, size=150).tolist(), rng.integers(20, size=150), strict=True)
    )
    passages, rows = np.array(owned).T
    rows = rows.astype(np.int32)
    offsets, runs, shared = runs_before(passages.astype(np.uint32), rows, 20, 4)
    found = most_shared(2, 20, offsets, runs, rows, (1 / shared.clip(1)).astype(np.float32), 3)
    pairs = sorted(divmod(pair, 1 << 32) for pair in found)
    assert pairs == twin.candidates(owned, range(2, 20), 4, 3)


def test_a_setting_with_its_strains_in_another_order_is_as_close_as_in_a_search():
    rng = np.random.default_rng(7)
    strains = [tune(rng, 32) for _ in range(4)]
    melodies = [in_turn(*strains), variant(in_turn(*strains[::-1]), rng, "reordered", 0.05)]
    rows = np.arange(2)
    resemblances = Resemblances(get_measure("align"), [Span(Batch.of(melodies), rows, rows)])
    searched = sms.compare(*melodies[::-1], "align").score
    assert searched > 0.7
    assert resemblances(rows[1:], rows[:1]) == pytest.approx(searched, abs=0.06)


def test_chosen_pairs_resemble_as_all_pairs_do(monkeypatch):
    monkeypatch.setattr("mirex_sms.measures.align.pairs._STRAINS_ABOVE", 1)
    melodies = kin([3, 3, 1])
    melodies += [in_turn(melodies[0], melodies[0]), sms.Melody.from_pitches(melodies[1].pitch)]
    melodies += [in_turn(*melodies[:7])]
    rows = np.arange(len(melodies))
    spans = [Span(Batch.of(melodies[part]), rows[:5], rows[part]) for part in np.s_[5:, :5]]
    first, second = np.nonzero(np.tri(len(rows), k=-1))
    found = Resemblances(get_measure("align"), spans)(first, second)
    expected = resemblance_matrix(get_measure("align"), Batch.of(melodies))[first, second]
    np.testing.assert_allclose(found[expected > 0.3], expected[expected > 0.3])
    np.testing.assert_allclose(found, expected, atol=0.1)


def test_a_relative_s_relative_is_a_candidate():
    offer = candidates.by_relatives(np.array([1, 2, 3]), np.array([0, 1, 1]), 5)
    assert list(zip(*offer.pairs(range(5)), strict=True)) == [(2, 0), (3, 0), (3, 2)]


@pytest.mark.parametrize("sizes", [[1000], [1200, 600, 1, 1]], ids=str)
def test_a_large_family_stays_one(tmp_path, sizes):
    rng = np.random.default_rng(4)
    melodies = [
        varied(source, rng, 4 / len(source), f"{family}/{n}")
        for family, size in enumerate(sizes)
        for source in [tune(rng, 36)]
        for n in range(size)
    ]
    sms.write_collection(tmp_path / "large.sms", melodies)
    assert find_families(sms.Collection.open(tmp_path / "large.sms")).sizes[1:].tolist() == sizes


def test_hornpipes_are_a_crowd_and_no_family(tmp_path):
    pytest.importorskip("music21")
    books = [path for path in corpus_files("ryans") if re.search("Hornpipe|Clog", path.name)]
    melodies = (melody for path in books for melody in sms.read(path))
    sms.write_collection(tmp_path / "hornpipes.sms", melodies)
    assert find_families(sms.Collection.open(tmp_path / "hornpipes.sms")).sizes.max() < 6


def test_a_distant_member_is_the_weakest_and_its_copy_does_not_vouch_for_it(tmp_path):
    rng = np.random.default_rng(5)
    source = tune(rng, 60)
    close = [varied(source, rng, 0.05, f"{n}.mid") for n in range(4)]
    distant = varied(source, rng, 0.35, "far.mid")
    tunes = collection(tmp_path, [*close, distant, replace(distant, id="far2.mid"), *kin([1])])
    rows = {row.id: row for row in find_families(tunes).rows()}
    assert rows["far.mid"].strength == rows["far2.mid"].strength < rows["0.mid"].strength - 0.1
    assert (rows["far.mid"].closest, rows["far.mid"].name[1:]) == ("far2.mid", ".mid")
    assert rows["000/000.mid"][3:] == (None, None, "000/000.mid")


@pytest.mark.parametrize("count", [4, 5])
def test_a_close_pair_is_the_core_and_not_a_loose_chain_as_long_or_longer(count):
    links = [(0, 1, 0.9), *[(2, 3, 0.38), (3, 4, 0.36)][: count - 3], (1, 2, 0.3)]
    found = Memberships.of(Ties(*map(np.array, zip(*links, strict=True))), np.zeros(count, bool))
    assert found.strength.tolist() == [0.9, 0.9, 0.3, 0.3, 0.3][:count]
    assert found.weakest.tolist() == [[0, 1]] * 2 + [[1, 2]] * (count - 2)


def test_a_name_survives_additions_that_move_the_centre(tmp_path):
    rng = np.random.default_rng(6)
    source = tune(rng, 60)
    outliers = [varied(source, rng, 0.2, f"old{n}.mid") for n in range(2)]
    central = [varied(source, rng, 0.02, f"new{n}.mid") for n in range(5)]
    first = find_families(collection(tmp_path / "a", outliers))
    assert first.names[1].startswith("old")
    (earlier := tmp_path / "earlier.csv").write_text(csv_text([Member._fields, *first.rows()]))
    more = collection(tmp_path / "b", central[:3])
    assert find_families([more, sms.Collection.open(tmp_path / "a")]).names == first.names
    grown = collection(tmp_path / "a", central[3:], rebuild=True)
    assert find_families(grown).names == first.names

    elsewhere = collection(tmp_path / "c", outliers + central)
    assert find_families(elsewhere).names[1].startswith("new")
    assert find_families(elsewhere, names=earlier).names == first.names
    assert find_families(elsewhere).names == first.names


def test_a_later_family_of_the_same_title_leaves_the_first_its_name(tmp_path):
    melodies = [replace(melody, title="Reel") for melody in kin([2, 3])]
    for count in (2, 5):
        sms.write_collection(tmp_path / "tunes.sms", melodies[:count])
        names = find_families(sms.Collection.open(tmp_path / "tunes.sms")).names
    assert names[2] == "Reel" and names[1].startswith("Reel (001/")


def test_duplicates_are_found_in_any_key_and_tempo(tmp_path):
    rng = np.random.default_rng(2)
    source = replace(tune(rng, 48), id="a.mid")
    slip = replace(source, id="c.mid", pitch=source.pitch + (np.arange(48) == 20))
    moved = replace(source, id="b.mid", pitch=source.pitch + 3, onset=source.onset * 2 + 1)
    loose = replace(source, id="d.mid", pitch=source.pitch + 2 * (np.arange(48) % 6 == 2))
    families = find_families(collection(tmp_path, [source, moved, slip, loose, *kin([1] * 5)]))
    assert families.duplicates() == [("b.mid", "a.mid", "exact", 0), ("c.mid", "a.mid", "near", 2)]
    assert families.members(1) == ["a.mid", "b.mid", "c.mid", "d.mid"]


def test_the_same_pitches_in_another_rhythm_are_only_near(tmp_path):
    source = replace(tune(np.random.default_rng(3), 48), id="a.mid")
    held = replace(source, id="b.mid", onset=source.onset + (np.arange(48) > 24))
    assert find_families(collection(tmp_path, [source, held])).duplicates() == [
        ("b.mid", "a.mid", "near", 0)
    ]


def test_melodies_too_short_to_search_with_stay_alone(tmp_path):
    stubs = [sms.Melody.from_notes([(60, 0, 1)], "x/1.mid")]
    stubs.append(sms.Melody.from_notes([(60, 0, 1), (67, 1, 1)], "y/2.mid"))
    assert agreement(collection(tmp_path, [*kin([3, 2]), *stubs])) == 1


def test_families_are_numbered_by_size_and_fold_hits(tmp_path):
    tunes = collection(tmp_path, kin([2, 1, 4]))
    families = find_families(tunes)
    assert families.family.tolist() == [2, 2, 3, 1, 1, 1, 1]
    assert (len(families), families.sizes.tolist()) == (3, [0, 4, 2, 1])
    folded = families.fold(tunes.search(tunes["000/001.mid"], "align", k=None))
    assert [hit.id for hit in folded[0]] == ["000/001.mid", "000/000.mid"]
    assert sorted(map(len, folded)) == [1, 2, 4]


def test_the_index_keeps_them_until_the_collection_changes(tmp_path, monkeypatch):
    melodies = kin([3, 2])
    first = find_families(collection(tmp_path, melodies[:4]), threads=3).as_dict()
    with monkeypatch.context() as patch:
        patch.delattr(links, "Linker")
        assert find_families(sms.Collection.open(tmp_path)).as_dict() == first
    assert find_families(collection(tmp_path, melodies[4:])).sizes.tolist() == [0, 3, 2]


def test_the_reference_families(data, tmp_path):
    tunes = sms.Collection.open(data / "families" / "midi")
    labels = labels_of(tunes, data / "families" / "labels.tsv")
    assert b_cubed(find_families(tunes).as_dict(), labels).f >= 0.88

    sizes = Counter(labels.values())
    for name, wanted in {"large": range(11, 99), "small": range(3)}.items():
        some = (melody for melody in tunes if sizes[labels[melody.id]] in wanted)
        sms.write_collection(tmp_path / f"{name}.sms", some)
        families = find_families(sms.Collection.open(tmp_path / f"{name}.sms"))
        assert b_cubed(families.as_dict(), labels).f >= 0.88
