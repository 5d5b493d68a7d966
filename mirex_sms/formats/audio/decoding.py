"""The sound of an audio or video file, as mono samples.

The file may be a stranger's. FFmpeg goes by its contents and not its name, and some of its
formats are lists of other files or addresses. So it gets the bytes alone, no protocol to open
anything with, and only the containers and codecs that recorders write.
"""

import io
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np

from mirex_sms.errors import InputError, import_extra

RATE = 16_000  # samples a second
LONGEST = 60  # seconds
_RATES = range(4_000, 384_001)
_MOST_PACKETS = 1_000 * LONGEST  # the shortest real ones, of Opus, last 2.5 ms
_MOST_BYTES, _MOST_TRACKS, _MOST_SECTIONS = 128 << 20, 3, 16
_BAD_SHARE = 0.02  # of the packets; a tag or a cut at the end of a file spoils one or two
_CODECS = (
    "aac,ac3,eac3,alac,flac,mp2,mp2float,mp3,mp3float,opus,libopus,vorbis,libvorbis,amrnb,amrwb,"
    "adpcm_ima_wav,adpcm_ima_qt,adpcm_ms,gsm_ms,pcm_alaw,pcm_mulaw,pcm_u8,pcm_s8,pcm_s16le,"
    "pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be,pcm_f64le,pcm_f64be"
)
_OPTIONS = {
    "format_whitelist": "wav,aiff,caf,flac,mp3,aac,amr,ogg,mov,matroska",
    "codec_whitelist": _CODECS,
    "protocol_whitelist": "none",
    "max_streams": "32",
    "ignore_editlist": "1",  # an MP4's list of edits can repeat its samples without end
    "probesize": "32768",
}
_DAMAGED = "damaged, or not a recording"
_TOO_LONG = f"too long (the limit for a recording is {LONGEST} seconds)"
_NOTHING = np.zeros(0, np.float32)

warnings.filterwarnings("ignore", ".*ignore_editlist", module=__name__)  # only MP4 has edits


def decode(data: bytes) -> np.ndarray:
    """The loudest sound track, as float32 samples at `RATE`."""
    av = import_extra("av", "audio", "reading a recording")
    try:
        with av.open(io.BytesIO(data), container_options=_OPTIONS) as container:
            tracks = [_samples(av, _frames(av, packets)) for packets in _sound_tracks(container)]
    except InputError:
        raise
    except (av.FFmpegError, ValueError, OSError):
        raise InputError(_DAMAGED) from None
    return max(tracks, key=lambda samples: np.abs(samples).sum())


def _sound_tracks(container: Any) -> Iterable[list[Any]]:
    """The packets of each. A phone that records its screen has the microphone in a second one."""
    if not container.streams.audio:
        raise InputError("it has no sound track")
    known = [
        stream
        for stream in container.streams.audio
        if stream.codec_context and stream.codec_context.name in _CODECS.split(",")
    ]
    if not known:
        raise InputError("its sound is in an unusual encoding: save it as WAV, FLAC or MP3")
    tracks: dict[Any, list[Any]] = {stream: [] for stream in known[:_MOST_TRACKS]}
    for stream in tracks:
        stream.codec_context.thread_count = 1
    size = 0
    for count, packet in enumerate(container.demux()):
        size += packet.size
        if count > _MOST_PACKETS:
            raise InputError(_TOO_LONG)
        if size > _MOST_BYTES:  # more than a file has: its index names the same bytes again
            raise InputError(_DAMAGED)
        if packet.stream in tracks:
            tracks[packet.stream].append(packet)
    return tracks.values()


def _frames(av: Any, packets: list[Any]) -> Iterator[Any]:
    seconds, bad = 0.0, 0
    for packet in packets:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
            continue
        for frame in frames:
            if frame.sample_rate not in _RATES or frame.layout.nb_channels > 8:
                raise InputError(_DAMAGED)
            seconds += frame.samples / frame.sample_rate
            if seconds > LONGEST + 1:  # a recorder that is stopped at the limit runs a little over
                raise InputError(_TOO_LONG)
            frame.pts = None
            yield frame
    if bad > 2 + _BAD_SHARE * len(packets) or (bad and not seconds):
        raise InputError(_DAMAGED)


def _samples(av: Any, frames: Iterator[Any]) -> np.ndarray:
    """The rate or the channels may change, where files were joined or a headset was plugged in."""
    sections: list[np.ndarray] = []
    for _, alike in groupby(frames, attrgetter("sample_rate", "layout.name", "format.name")):
        if len(sections) == _MOST_SECTIONS:
            raise InputError(_DAMAGED)
        resampler = av.AudioResampler("flt", rate=RATE)
        pieces = [
            piece.to_ndarray().reshape(piece.samples, -1)
            for frame in chain(alike, [None])
            for piece in resampler.resample(frame)
        ]
        sections.append(_mono(np.concatenate(pieces)) if pieces else _NOTHING)
    return np.concatenate([_NOTHING, *sections])


def _mono(samples: np.ndarray) -> np.ndarray:
    """The mean of the channels, but one that opposes the loudest is turned over, lest it cancel."""
    if not (np.abs(samples) < 2**32).all():  # some programs scale floats as they would integers
        raise InputError(_DAMAGED)
    if samples.shape[1] == 1:
        return samples[:, 0]
    covariance = np.cov(samples, rowvar=False, bias=True)
    signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1, 1)
    return samples @ (signs / len(signs)).astype(np.float32)
