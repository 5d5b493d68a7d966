"""A table of labels, tied to the melodies of a collection."""

from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mirex_sms.errors import InputError
from mirex_sms.evaluation.files.labels import labels_by_id, read_labels
from mirex_sms.notices import log
from mirex_sms.search import Collection

if TYPE_CHECKING:
    from mirex_sms.analysis.families.sources import Sources


def labels_of(tunes: "Collection | Sources", path: str | Path) -> dict[str, str]:
    """The labels that a table gives to melodies of the collection, by id.

    A row may also name its melody by more or less of its path, in any letter case and without
    the extension, as long as it fits only one.

    Args:
        tunes: The collection.
        path: A table of id and label.

    Examples:
        >>> labels_of(tunes, "labels.csv")
    """
    table = labels_by_id(read_labels(path), tunes.resolver, path)
    known = set(tunes.ids)
    labels = {id: label for id, label in table.items() if id in known}
    strangers = [name for name in table if name not in known]
    if not labels:
        raise InputError(f"{path}: names no melody of the collection; ids are like {tunes.ids[0]}")
    if strangers:
        message = "%s: rows that name no melody of the collection: %d, such as %s"
        log.warning(message, path, len(strangers), strangers[0])
    return dict(sorted(labels.items()))


class BCubed(NamedTuple):
    """How well a grouping agrees with labels. Each figure runs from 0 to 1."""

    precision: float
    """The mean share of a melody's group that has its label."""
    recall: float
    """The mean share of the melodies with its label that are in its group."""
    f: float
    """Their harmonic mean."""


def b_cubed(groups: Mapping[str, Hashable], labels: Mapping[str, Hashable]) -> BCubed:
    """Compare two groupings of the ids that are in both.

    Args:
        groups: The group that was found for each id.
        labels: Its true group.

    Examples:
        >>> b_cubed({"a": 1, "b": 1}, {"a": "reel", "b": "jig"}).precision
        0.5
    """
    ids = [id for id in groups if id in labels]
    if not ids:
        raise InputError("none of the melodies has a label")

    def company(keys: list[Hashable]) -> np.ndarray:
        counts = Counter(keys)
        return np.array([counts[key] for key in keys])

    both = company([(groups[id], labels[id]) for id in ids])
    precision = float((both / company([groups[id] for id in ids])).mean())
    recall = float((both / company([labels[id] for id in ids])).mean())
    return BCubed(precision, recall, 2 * precision * recall / (precision + recall))
