"""A trained model, and its file. Every release must go on reading every earlier version."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mirex_sms.analysis.style.best_fit import BestFit
from mirex_sms.analysis.style.pieces import Classifier, Method, Pieces
from mirex_sms.analysis.style.profile import Profile
from mirex_sms.analysis.style.svm import Svm
from mirex_sms.errors import InputError
from mirex_sms.files import replacing
from mirex_sms.formats import as_melodies, check_voice
from mirex_sms.melody import Melody
from mirex_sms.search.queries import read_melodies

FORMAT = "mirex-sms style model"
VERSION = 1
METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (Profile, BestFit, Svm)}
_AT_ONCE = 64


class Verdict(NamedTuple):
    """A melody's label, and how well each label fits it; higher is better."""

    id: str
    label: str
    scores: dict[str, float]


@dataclass(frozen=True)
class StyleModel:
    """Gives any melody one of `labels`."""

    method: str
    labels: list[str]
    voice: str
    """How the training pieces were read, and so how others must be."""
    classifier: Classifier

    def classify(self, melodies: Iterable[Melody]) -> Iterator[Verdict]:
        """A verdict for each melody, which should have been read with this model's `voice`."""
        melodies = as_melodies(melodies, self.voice)
        while some := list(islice(melodies, _AT_ONCE)):
            for melody, scores in zip(some, self.classifier.scores(some), strict=True):
                by_label = dict(zip(self.labels, scores.tolist(), strict=True))
                yield Verdict(melody.id, self.labels[scores.argmax()], by_label)

    def classify_files(
        self, *paths: str | Path, on_error: Callable[[InputError], object] | None = None
    ) -> list[Verdict]:
        """A verdict for each melody of the files and folders, read as the training pieces were.

        `FILE#N` is one tune of a file. Ids start with the path as given.
        With `on_error`, a bad file is passed over.
        """
        return list(self.classify(read_melodies(paths, self.voice, on_error)))

    def save(self, path: str | Path) -> None:
        """Write the model as JSON."""
        about = {"method": self.method, "labels": self.labels, "voice": self.voice}
        data = {"format": FORMAT, "version": VERSION, **about, "model": self.classifier.to_json()}
        with replacing(Path(path)) as aside:
            aside.write_text(json.dumps(data, separators=(",", ":")) + "\n", "utf-8")

    @staticmethod
    def load(path: str | Path) -> "StyleModel":
        """Read a model that `save` wrote, in this release or an earlier one."""
        try:
            data = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f"{path}: not a whole style model; 'style train' makes one")
        if (version := data.get("version")) != VERSION:
            raise InputError(f"{path}: a style model of version {version} needs a newer mirex-sms")
        try:
            classifier = METHODS[data["method"]].classifier.from_json(data["model"])
            labels = [str(label) for label in data["labels"]]
            trial = classifier.scores([Melody.from_pitches(range(60, 72))])
            if trial.shape != (1, len(labels)) or not np.isfinite(trial).all():
                raise ValueError("the parts do not fit")
            return StyleModel(data["method"], labels, check_voice(data["voice"]), classifier)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}: the style model is damaged") from error


def train(pieces: Pieces, method: Method | None = None, threads: int | None = None) -> StyleModel:
    """Learn the pieces' labels, by `Profile()` (the default), `BestFit(…)` or `Svm(…)`.

    Args:
        pieces: The labelled pieces.
        method: One of those three.
        threads: How many threads to use; all cores by default. It never changes the result.
    """
    method = method or Profile()
    pieces.check_learnable()
    classifier = method.fit(pieces, np.arange(len(pieces)), pieces.group, threads)
    return StyleModel(method.name, pieces.labels, pieces.tunes.voice, classifier)
