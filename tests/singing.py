"""Recordings that tests make for themselves."""

import io

import numpy as np

RATE = 16_000
VOICE, WHISTLE = (0.5, 1, 0.6, 0.3, 0.2, 0.1), (1,)


def sung(melody, shift=0.0, drift=0.0, quarter=0.45, harmonics=VOICE, rate=RATE, seed=0):
    """Samples of the melody in a wavering voice, whose key moves by `drift` semitones in all."""
    rng = np.random.default_rng(seed)
    lengths = np.diff(melody.onset, append=melody.onset[-1] + melody.duration[-1])
    counts = (lengths * quarter * rate * rng.uniform(0.9, 1.1, len(melody))).astype(int)
    pitch = np.repeat(melody.pitch + rng.normal(0, 0.08, len(melody)), counts) + shift
    time = np.arange(len(pitch)) / rate
    pitch += drift * time / time[-1] + 0.15 * np.sin(2 * np.pi * 5.5 * time)
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / rate
    tone = sum(height * np.sin(n * phase) for n, height in enumerate(harmonics, 1))
    swells = [np.minimum(np.arange(n), np.arange(n)[::-1]) / (0.05 * rate) for n in counts]
    samples = 0.2 * tone * np.concatenate(swells).clip(0.05, 1)
    samples = np.pad(samples, rate // 4)
    return (samples + rng.normal(0, 0.002, len(samples))).astype(np.float32)


def encoded(samples, container="wav", codec="pcm_s16le", rate=RATE, layout="mono", **options):
    """The bytes of a file of the samples. In stereo, a single row is on the right only."""
    import av

    data = io.BytesIO()
    with av.open(data, "w", container, options) as file:
        stream = file.add_stream(codec, rate, layout=layout, options={"strict": "experimental"})
        planes = list(np.atleast_2d(samples))
        if layout == "stereo" and len(planes) == 1:
            planes.insert(0, np.zeros_like(samples))
        frame = av.AudioFrame.from_ndarray(np.array(planes, np.float32), "fltp", layout)
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def wav(melody, **manner):
    return encoded(sung(melody, **manner))
