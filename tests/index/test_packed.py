from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mirex_sms import Collection, InputError, Melody, write_collection
from mirex_sms.formats import parse_abc
from mirex_sms.index import coding, packed, segment
from mirex_sms.melody import Key
from tests.tunes import random_melodies, write_midi

STORED = [
    Melody.from_notes(
        [(66, 0.5, 1 / 3), (70, 1, 2)],
        "é/a b.abc#2",
        title="Ségolène",
        metadata={"origin": "Bretagne"},
        key=Key(-2, "dorian"),
        metre=(6, 8),
        pickup=0.5,
        spelling=[1, -1],
        voice="flute",
    ),
    Melody.from_pitches([60, 62, 64], "plain"),
]


def whole(melody):
    spelling = None if melody.spelling is None else melody.spelling.tolist()
    fields = "id", "title", "metadata", "has_rhythm", "key", "metre", "pickup", "voice", "notes"
    return [spelling, *(getattr(melody, name) for name in fields)]


def test_a_file_in_format_1_opens_whole(tmp_path):
    write_collection(tmp_path / "now.sms", STORED)
    for path in (Path(__file__).with_name("format-1.sms"), tmp_path / "now.sms"):
        assert [whole(m) for m in Collection.open(path)] == [whole(m) for m in reversed(STORED)]


def test_it_ranks_as_the_folder_does(tmp_path, monkeypatch):
    melodies = random_melodies(30)
    folder = Collection.open(write_midi(tmp_path / "tunes", melodies))
    monkeypatch.setattr(segment, "FULL_MELODIES", 7)
    assert write_collection(tmp_path / "tunes.bin", reversed(melodies)) == 30
    file = Collection.open(tmp_path / "tunes.bin")
    assert file.fingerprint() == folder.fingerprint()
    for measure in ("ncd-lzfc", "fldc", "consensus"):
        one, other = (
            t.search(t["tune0011.mid"], measure, exclude_self=True) for t in (file, folder)
        )
        assert one == other
        assert "tune0011.mid" not in [hit.id for hit in one]


def test_a_failed_write_loses_nothing(tmp_path):
    path = tmp_path / "tunes.sms"
    write_collection(path, STORED)
    with pytest.raises(InputError, match="two melodies have the id 'plain'"):
        write_collection(path, [*STORED, replace(STORED[0], id="plain")])
    assert len(Collection.open(path)) == 2
    assert list(tmp_path.iterdir()) == [path]
    (tmp_path / "book.abc").write_text("X:1")
    with pytest.raises(InputError, match="not replaced"):
        write_collection(tmp_path / "book.abc", STORED)


def test_damage_is_refused(tmp_path):
    write_collection(tmp_path / "good.sms", STORED)
    data = (tmp_path / "good.sms").read_bytes()
    for place in range(0, len(data), 61):
        flipped = data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]
        for bad in (data[:place], flipped):
            (tmp_path / "bad.sms").write_bytes(bad)
            with pytest.raises(InputError, match=r"bad\.sms: not a whole packed collection"):
                Collection.open(tmp_path / "bad.sms")


def test_a_later_format_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(packed, "FORMAT", 3)
        write_collection(tmp_path / "later.sms", STORED)
    with pytest.raises(InputError, match="is in format 3"):
        Collection.open(tmp_path / "later.sms")


def test_another_program_s_file_with_the_same_extension_is_kept(tmp_path):
    (path := tmp_path / "messages.sms").write_text("See you at eight")
    with pytest.raises(InputError, match="not a packed collection"):
        write_collection(path, random_melodies(1))
    assert path.read_text() == "See you at eight"


def test_a_database_s_numbers_and_nulls_become_text(tmp_path):
    metadata = {"Year ": 1883, "place": None}
    rows = [Melody.from_pitches([60, 62], id, title=None, metadata=metadata) for id in (9, 10)]
    write_collection(path := tmp_path / "rows.sms", rows)
    tunes = Collection.open(path)
    assert [(melody.id, melody.title) for melody in tunes] == [("10", ""), ("9", "")]
    assert tunes.catalogue.fields == ["id", "title", "file", "folder", "year"]
    assert tunes.catalogue.matching({"year": "1883"}).all()
    with pytest.raises(InputError, match="Melody objects, not tuple"):
        write_collection(path, [(9, [60, 62])])


@pytest.mark.parametrize(
    "details",
    [
        "{",
        "[1]",
        '{"colour":1}',
        '{"metadata":{"a":[]}}',
        '{"key":["x","y"]}',
        '{"metre":[4,0]}',
        '{"spelling":"M"}',
        '{"bars":[[0,1,0]]}',
        '{"origin":[".abc",0,[0]]}',
    ],
)
def test_another_program_s_nonsense_is_named(tmp_path, monkeypatch, details):
    monkeypatch.setattr(segment, "_details", lambda melody: details)
    write_collection(tmp_path / "odd.sms", STORED[1:])
    with pytest.raises(InputError, match=r"^plain: damaged in its packed collection$"):
        Collection.open(tmp_path / "odd.sms")["plain"]


@pytest.mark.parametrize("column", ["origin_spans", "title", "id_offsets"])
def test_another_program_s_columns_are_checked(tmp_path, monkeypatch, column):
    def spoilt(melodies):
        arrays = segment.segment_arrays(melodies)
        odd = {"origin_spans": np.zeros(1), "title": arrays["title"] | 0xF8, "id_offsets": [0, 99]}
        return arrays | {column: np.array(odd[column])}

    with monkeypatch.context() as patch:
        patch.setattr(packed, "segment_arrays", spoilt)
        write_collection(tmp_path / "odd.sms", [parse_abc("T:Air\nK:C\nCDE")])
    with pytest.raises(InputError, match="packed collection"):
        list(Collection.open(tmp_path / "odd.sms"))


@pytest.mark.parametrize(("lengths", "bytes_a_note"), [(200, 1), (3_000, 2), (70_000, 8)])
def test_times_are_kept_exactly_and_in_few_bytes(tmp_path, lengths, bytes_a_note):
    rng, onset = np.random.default_rng(lengths), np.arange(1_000) / 3
    durations = np.resize(rng.uniform(0.1, 0.3, lengths), (100, len(onset)))
    melodies = [Melody(f"{n:02}", [60] * len(onset), onset, row) for n, row in enumerate(durations)]
    write_collection(path := tmp_path / "times.sms", melodies)
    tunes = Collection.open(path)
    assert [melody.notes for melody in tunes] == [melody.notes for melody in melodies]
    ((batch, _, _),) = tunes.spans()
    assert np.array_equal(batch.duration, durations.ravel())
    assert np.array_equal(batch.take(np.array([7])).duration, durations[7])
    index = sum(file.stat().st_size for file in tunes.index_folder.iterdir())
    assert path.stat().st_size // durations.size == 1 + 2 + bytes_a_note
    assert index // durations.size == 1 + 8 + bytes_a_note


@pytest.mark.parametrize(
    "odd",
    [
        {"duration_values": np.zeros(0)},
        {"duration_values": np.zeros(1)},
        {"duration_values": np.ones((1, 1))},
        {"duration_values": np.ones(1, np.int8)},
        {"duration_codes": np.full(3, -1)},
        {"duration_codes": np.zeros(2, np.uint8)},
    ],
)
def test_another_program_s_codes_are_checked(tmp_path, monkeypatch, odd):
    with monkeypatch.context() as patch:
        patch.setattr(packed, "coded", lambda *given: coding.coded(*given) | odd)
        write_collection(tmp_path / "odd.sms", STORED[1:])
    with pytest.raises(InputError, match="not a whole packed collection"):
        Collection.open(tmp_path / "odd.sms")
