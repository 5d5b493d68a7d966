import io
import os
import socket
import subprocess
import sys
import wave

import av
import numpy as np
import pytest

from mirex_sms import Collection, InputError, parse_notes, read
from mirex_sms.curve import Curve
from mirex_sms.formats import midi_bytes, read_bytes
from mirex_sms.formats.audio import hear
from mirex_sms.formats.audio.text import curve_text, parse_curve
from mirex_sms.kernels.paths import cheapest_path
from mirex_sms.search.queries import read_queries
from tests.singing import RATE, WHISTLE, encoded, sung, wav
from tests.twins.recordings import least_path_cost, path_cost

TUNE = parse_notes("C4:1 C4:1 G4:1 G4:1 A4:1 A4:1 G4:2 F4:0.5 E4:0.5 D4:1 C4:2")


@pytest.mark.parametrize("seed", range(30))
def test_the_cheapest_path_costs_what_its_twin_finds(seed):
    rng = np.random.default_rng(seed)
    costs = rng.random((rng.integers(1, 6), rng.integers(1, 5)), np.float32)
    slope, jump = rng.uniform(0.05, 0.6, 2)
    found = path_cost(costs, cheapest_path(costs, slope, jump), slope, jump)
    assert found == pytest.approx(least_path_cost(costs, slope, jump), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate", "layout"),
    [
        ("a.wav", "wav", "pcm_u8", 8_000, "mono"),
        ("a.WAV", "wav", "pcm_s24le", 96_000, "stereo"),
        ("a.wav", "wav", "pcm_f32le", 11_025, "mono"),
        ("a.aiff", "aiff", "pcm_s16be", 22_050, "mono"),
        ("a.flac", "flac", "flac", 44_100, "stereo"),
        ("a.mp3", "mp3", "mp3", 44_100, "mono"),  # PyAV 19.2 cannot write stereo at this rate
        ("a.mp3", "mp3", "mp3", 48_000, "stereo"),
        ("a.m4a", "ipod", "aac", 44_100, "mono"),
        ("a.m4a", "ipod", "alac", 48_000, "mono"),
        ("a.aac", "adts", "aac", 16_000, "mono"),
        ("a.ogg", "ogg", "vorbis", 44_100, "stereo"),
        ("a.opus", "ogg", "libopus", 48_000, "mono"),
        ("a.webm", "webm", "libopus", 48_000, "stereo"),
        ("a.caf", "caf", "adpcm_ima_qt", 22_050, "mono"),
        ("misnamed.wav", "webm", "libopus", 48_000, "mono"),
        ("blob", "webm", "libopus", 48_000, "mono"),
        ("memo 2.1.27", "ipod", "aac", 44_100, "mono"),
        ("a.wav.part", "wav", "pcm_s16le", 8_000, "mono"),
        ("a.bin", "mp3", "mp3", 16_000, "mono"),
        ("a.dat", "adts", "aac", 16_000, "mono"),
    ],
)
def test_every_kind_of_recording_gives_the_notes(name, container, codec, rate, layout):
    (heard,) = read_bytes(encoded(sung(TUNE, rate=rate), container, codec, rate, layout), name)
    assert heard.pitch.tolist() == TUNE.pitch.tolist()
    assert heard.onset == pytest.approx(TUNE.onset * 0.9, abs=0.5)
    assert heard.id == name


@pytest.mark.parametrize(
    "manner", [{"shift": -20}, {"shift": 12}, {"shift": 34, "harmonics": WHISTLE}]
)
def test_a_bass_a_child_and_a_whistle_are_heard_in_their_octaves(manner):
    assert (hear(sung(TUNE, **manner), "").pitch - TUNE.pitch == manner["shift"]).all()


@pytest.mark.parametrize("manner", [{"shift": 0.5}, {"drift": -1.2}])
def test_notes_are_rounded_in_the_tuning_of_the_singer(manner):
    assert np.ptp(hear(sung(TUNE, **manner), "").pitch - TUNE.pitch) == 0


def test_level_offset_and_the_hum_of_a_room_change_nothing():
    samples = np.pad(sung(TUNE), 2 * RATE)
    hum = 0.02 * np.sin(2 * np.pi * 100 * np.arange(len(samples)) / RATE, dtype=np.float32)
    for changed in (samples / 200, samples * 30_000, samples + 0.3, samples + hum):
        assert hear(changed, "").pitch.tolist() == TUNE.pitch.tolist()


@pytest.mark.parametrize(
    ("gains", "layout"), [((1, -1), "stereo"), ((-0.9, 1), "stereo"), ((0, 0, 0, 1, 0, 0), "5.1")]
)
def test_no_channel_cancels_another_or_is_left_out(gains, layout):
    data = encoded(np.outer(gains, sung(TUNE)) + 0.3, layout=layout)
    assert read_bytes(data, "a.wav")[0].pitch.tolist() == TUNE.pitch.tolist()


@pytest.mark.parametrize("kind", [("mp3", "mp3"), ("adts", "aac")])
def test_the_rate_and_the_channels_may_change_but_not_without_end(kind):
    first = encoded(sung(TUNE.excerpt(0, 7)), *kind)
    second = encoded(sung(TUNE.excerpt(7, 11), rate=48_000), *kind, 48_000, "stereo")
    assert read_bytes(first + second, "a.mp3")[0].pitch.tolist() == TUNE.pitch.tolist()
    with pytest.raises(InputError, match="damaged"):
        read_bytes((first + second) * 9, "a.mp3")


def tone(hertz, seconds):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE, dtype=np.float32)


def test_a_long_lead_with_a_hum_near_the_voice_is_no_note():
    samples = np.pad(sung(TUNE), (40 * RATE, RATE))
    samples += 0.015 * tone(240, len(samples) / RATE)
    assert hear(samples, "").pitch.tolist() == TUNE.pitch.tolist()


def test_a_loud_beep_does_not_drown_a_quiet_singer():
    samples = np.append(0.9 * tone(1_000, 0.6), sung(TUNE) / 20)
    assert hear(samples, "").pitch[1:].tolist() == TUNE.pitch.tolist()


def test_the_heard_notes_can_be_saved_as_midi():
    heard = hear(sung(TUNE), "hum")
    (saved,) = read_bytes(midi_bytes(heard), "hum.mid")
    assert np.array(saved.notes) == pytest.approx(np.array(heard.notes), abs=0.01)


def noise(slope, seconds=8):
    white = np.fft.rfft(np.random.default_rng(0).normal(size=seconds * RATE))
    samples = np.fft.irfft(white / np.maximum(np.arange(len(white)) / seconds, 20) ** slope)
    return encoded(samples / np.abs(samples).max())


def video(*sounds):
    data = io.BytesIO()
    with av.open(data, "w", "mp4") as file:
        picture = file.add_stream("mpeg4", 5, width=32, height=32)
        tracks = [file.add_stream("aac", RATE, layout="mono") for _ in sounds]
        file.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode(None)])
        for track, sound in zip(tracks, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
            frame.sample_rate = RATE
            file.mux([*track.encode(frame), *track.encode(None)])
    return data.getvalue()


def slow_wav():
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 1, 1, 0, "NONE", ""))
        file.writeframes(bytes(50))
    return data.getvalue()


@pytest.mark.parametrize("gains", [[1], [0, 1]])
def test_the_sound_of_a_video_is_heard_in_whichever_track(gains):
    data = video(*(gain * sung(TUNE) for gain in gains))
    assert read_bytes(data, "a.M4V")[0].pitch.tolist() == TUNE.pitch.tolist()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: encoded(np.zeros(3 * RATE)), "is silent"),
        (lambda: noise(0), "only noise"),
        (lambda: noise(0.5), "only noise"),
        (lambda: noise(1), "only noise"),
        (lambda: noise(1.5, 40), "only noise"),
        (lambda: encoded(sung(TUNE)[:RATE]), "too short: it lasts 1.0 seconds"),
        (lambda: wav(parse_notes("A3:8")), "only one pitch"),
        (lambda: wav(parse_notes("A3:3 C4:3")), "only 2 notes"),
        (lambda: encoded(np.zeros(62 * RATE), "flac", "flac"), "the limit .* is 60 seconds"),
        (video, "no sound track"),
        (lambda: b"", "is empty"),
        (lambda: b"not sound at all" * 99, "damaged"),
        (lambda: encoded(sung(TUNE), "ipod", "aac")[:20_000], "damaged"),
        (lambda: encoded(sung(TUNE) * np.nan, codec="pcm_f32le"), "damaged"),
        (slow_wav, "damaged"),
        (lambda: encoded(sung(TUNE), "matroska", "wavpack"), "unusual encoding"),
    ],
)
def test_what_holds_no_tune_gets_one_line(make, cause, capfd):
    data = make()
    with pytest.raises(InputError, match=f"^hum.m4a: [^\n]*{cause}[^\n]*$"):
        read_bytes(data, "hum.m4a")
    assert capfd.readouterr().err == ""


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    (path := tmp_path / "concert.wav").touch()
    os.truncate(path, 101 << 20)
    with pytest.raises(InputError, match="100 MB"):
        read(path)


@pytest.mark.parametrize("kind", [("wav", "pcm_s16le"), ("ipod", "aac"), ("webm", "libopus")])
def test_damage_anywhere_gives_notes_or_an_input_error(kind):
    whole, rng = (
        np.frombuffer(encoded(sung(TUNE)[: 3 * RATE], *kind), np.uint8),
        np.random.default_rng(0),
    )
    outcomes = set()
    for _ in range(40):
        data = whole.copy()
        data[rng.integers(-700, 100, 12)] = rng.integers(0, 256, 12)
        try:
            outcomes.add(type(read_bytes(data.tobytes(), "a.wav")))
        except InputError:
            outcomes.add(InputError)
    assert InputError in outcomes


LISTS = [
    "ffconcat version 1.0\nfile '{}'\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{}\n#EXT-X-ENDLIST\n",
]


@pytest.mark.parametrize("text", LISTS)
def test_a_playlist_opens_no_other_file_and_no_address(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(wav(TUNE))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for target in ("private.wav", f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav"):
            (tmp_path / "list.m4a").write_text(text.format(target))
            with pytest.raises(InputError, match="not a recording"):
                read("list.m4a")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_without_the_restrictions_that_playlist_would_open_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mirex_sms.formats.audio.decoding._OPTIONS", {})
    (tmp_path / "private.wav").write_bytes(wav(TUNE))
    assert len(read_bytes(LISTS[0].format("private.wav").encode(), "list.m4a")[0]) == len(TUNE)


def test_recordings_are_queries_in_a_folder_but_no_part_of_a_collection(tmp_path):
    for folder in ("tunes", "queries"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.mid").write_bytes(midi_bytes(TUNE))
        (tmp_path / folder / "b.wav").write_bytes(wav(TUNE))
    tunes = Collection.open(tmp_path / "tunes")
    assert list(tunes.ids) == [query.id for query in read_queries(tunes, [tunes.path])] == ["a.mid"]
    assert [q.id for q in read_queries(tunes, [tmp_path / "queries"])] == ["a.mid", "b.wav"]


def test_without_the_extra_a_recording_says_how_to_install_it(monkeypatch):
    data = wav(TUNE)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"hum.wav: .*\[audio\]"):
        read_bytes(data, "hum.wav")


def test_a_good_recording_is_read_without_a_warning(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(TUNE))
    call = [sys.executable, "-m", "mirex_sms", "show", tmp_path / "a.wav"]
    assert "Warning" not in subprocess.run(call, capture_output=True, text=True, check=True).stderr


def test_a_search_without_a_recording_imports_none_of_this(tmp_path):
    (tmp_path / "a.mid").write_bytes(midi_bytes(TUNE))
    code = (
        "import sys, mirex_sms as m; tunes = m.Collection.open(sys.argv[1]);"
        "tunes.search(tunes['a.mid']); print(*sys.modules)"
    )
    call = [sys.executable, "-c", code, tmp_path]
    modules = subprocess.run(call, capture_output=True, text=True, check=True).stdout.split()
    assert "mirex_sms.measures.align" in modules
    assert [m for m in modules if m == "av" or ".audio" in m or ".sung" in m] == []


def test_a_curve_survives_as_text_and_a_spoilt_text_is_refused():
    curve = hear(sung(TUNE), "").curve
    text = curve_text(curve)
    for ours, theirs in zip(curve, parse_curve(text), strict=True):
        assert np.array_equal(ours, theirs, equal_nan=True) and ours.dtype == theirs.dtype
    too_high = curve_text(curve._replace(pitch=curve.pitch + 60))
    too_brief = curve_text(curve._replace(stretches=np.array([[0, 1], [1, 9]])))
    too_long = curve_text(Curve(np.full(9_000, 60), np.zeros(9_000), np.array([[0, 9_000]])))
    for spoilt in ("", "é", "AAAA", text[:-9], text[9:], too_high, too_brief, too_long):
        with pytest.raises(InputError, match="not a pitch curve"):
            parse_curve(spoilt)


def tagged_mp3(size):
    header = b"ID3\x03\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0))
    return header + bytes(size) + encoded(sung(TUNE), "mp3", "mp3") + b"TAG" + bytes(125)


def wav_with_a_title_in_latin_1():
    data = wav(TUNE)
    at = data.index(b"data")
    return data[:at] + b"LIST\x10\0\0\0INFOINAM\x04\0\0\0\xe9t\xe9\0" + data[at:]


def unfinished_wav(size):
    data = wav(TUNE)
    at = data.index(b"data") + 4
    return data[:4] + size + data[8:at] + size + data[at + 4 :]


@pytest.mark.parametrize(
    "make",
    [
        lambda: tagged_mp3(90_000),
        lambda: tagged_mp3(3_000_000),
        wav_with_a_title_in_latin_1,
        lambda: unfinished_wav(b"\0\0\0\0"),
        lambda: unfinished_wav(b"\xff\xff\xff\xff"),
        lambda: encoded(sung(TUNE), "mp4", "aac", movflags="empty_moov", frag_duration="500000"),
        lambda: encoded(sung(TUNE), "webm", "libopus", live="1"),
    ],
)
def test_files_with_odd_tags_or_written_as_a_stream_are_read(make):
    assert read_bytes(make(), "a.mp3")[0].pitch.tolist() == TUNE.pitch.tolist()
