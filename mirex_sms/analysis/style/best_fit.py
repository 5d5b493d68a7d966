"""Best-fit models: the rules that a style's pieces share (Mondol 2020, algorithms 13 and 14)."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from mirex_sms.analysis.style.pieces import Classifier, Method, Pieces
from mirex_sms.errors import InputError
from mirex_sms.measures.grammars import (
    Dictionary,
    Rules,
    build_grammar,
    children_first,
    size_in_bits,
)
from mirex_sms.melody import Melody


def model_bits(rules: Rules) -> float:
    """A model's size: the thesis's equation 2.9 over its rules and their terminals."""
    return size_in_bits(rules, len({s for side in rules.values() for s in side if s >= 0}))


@dataclass(frozen=True, eq=False)
class BestFitClassifier(Classifier):
    models: list[Rules]

    @cached_property
    def _dictionaries(self) -> list[Dictionary]:
        return [Dictionary(rules) for rules in self.models]

    def scores(self, melodies: Sequence[Melody]) -> np.ndarray:
        """Minus the bits of each melody given each model."""
        return -np.array(
            [[build_grammar(m.pitch, given=g).bits for g in self._dictionaries] for m in melodies]
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": [
                {f"T{n}": [s if s >= 0 else f"T{-s}" for s in side] for n, side in rules.items()}
                for rules in self.models
            ]
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        def symbol(written: str | int) -> int:
            return -int(written[1:]) if isinstance(written, str) else written

        return cls(
            [
                {-symbol(name): tuple(map(symbol, side)) for name, side in rules.items()}
                for rules in data["rules"]
            ]
        )


@dataclass(frozen=True)
class BestFit(Method):
    """Gives a piece the label whose rules describe it in the fewest bits.

    Args:
        beta: A label keeps the rules that this percentage of its pieces use.
        alpha: If given, it keeps as many rules as fit in this many bits instead.
        seed: Decides the order in which the pieces are taken.
    """

    name = "best-fit"
    classifier = BestFitClassifier

    beta: float = 10
    alpha: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.beta <= 100:
            raise InputError(f"beta is a percentage, from 0 to 100, not {self.beta}")
        if self.alpha is not None and not self.alpha > 0:
            raise InputError(f"alpha is a number of bits above 0, not {self.alpha}")
        if self.seed < 0:
            raise InputError(f"the seed must be 0 or more, not {self.seed}")

    def rules(self, strings: Sequence[np.ndarray]) -> Rules:
        """The model of one style, from its strings in the order given."""
        rules: dict[int, tuple[int, ...]] = {}
        counts: Counter[int] = Counter()
        for string in strings:
            grammar = build_grammar(string, given=rules)
            new = {number: side for number, side in grammar.rules.items() if number != 1}
            counts.update([*grammar.borrowed, *new])
            rules |= new

        def used_by(least: float) -> Rules:
            common = [number for number in rules if counts[number] >= least]
            return {number: rules[number] for number in sorted(children_first(rules, common))}

        if (budget := self.alpha) is None:
            return used_by(self.beta * len(strings) // 100)
        every_count = range(len(strings) + 1)
        return used_by(
            bisect_left(every_count, True, key=lambda n: model_bits(used_by(n)) <= budget)
        )

    def fit(
        self, pieces: Pieces, rows: np.ndarray, group: np.ndarray, threads: int | None = None
    ) -> BestFitClassifier:
        def model(members: tuple[int, ...]) -> Rules:
            order = np.random.default_rng(self.seed).permutation(members)
            return self.rules([pieces.melodies[row].pitch for row in order])

        # Leaving one piece out changes only one model.
        remembered = pieces.shared(self, lambda: lru_cache(maxsize=256)(model))
        groups = (tuple(rows[group == number].tolist()) for number in range(group.max() + 1))
        return BestFitClassifier(list(map(remembered, groups)))
