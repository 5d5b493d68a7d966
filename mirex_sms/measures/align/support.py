"""How hits that resemble each other support each other, in `consensus`.

Only sums, products and square roots are used, in a fixed order, so that every machine agrees.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mirex_sms.measures.align.model import EXACT
from mirex_sms.measures.corpus import best_places

FIELD = 160  # the rank of the hit over which the others have their lead
CANDIDATES = 320
ROUNDS = ((4, CANDIDATES), (12, 192))  # after the best hit, so many search so many candidates
STEPS = 8  # links that support may travel along
# The rest are on the scale of `align`.
USUAL, HIGH = 0.137, 0.187  # the median and the ninth decile of unrelated tunes
CROWD, LUCKY = 0.155, 0.25  # how alike unrelated candidates are on average, and at most
LINK = 0.24  # the resemblance at which a link begins to carry support
SEARCHES = 0.27  # the resemblance to a searcher from which a candidate may search in its turn
LEAK = 0.008  # the weight of the link that every candidate has to nowhere
LEAST_PLAIN = -0.05
PLAIN_COST = 0.4  # the share of its plainness that a candidate loses of its lead
LUCK_COST, LUCK_DOUBT = 0.5, 0.018  # the same of what it leads its links by; their least weight
ECHO_CHOOSES, ECHO_ORDERS = 2, 0.7  # the say of the echo in who is a candidate, and in the order
CLOSE = 1.5  # the say of the squared lead, which keeps a close match ahead of its family
LIFT = 0.02  # a rise that is worth explaining

Links = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""How alike the melodies at some places among the hits are to those at others."""


class Lines(NamedTuple):
    """The scores above which a hit, and a link between two tunes, are better than chance."""

    hit: float
    link: float


class _Graph:
    """The candidates, of which the best hit is first, and their links to the *searchers*."""

    def __init__(self, direct: np.ndarray, lead: np.ndarray, sure: np.ndarray) -> None:
        self.direct, self.lead, self.sure = direct, lead, sure
        self.searchers, self.pool = np.zeros(0, np.int64), np.arange(len(direct))
        """The pool is the candidates that every searcher has been aligned with."""
        self.alike = np.zeros((0, len(direct)))
        """A row a searcher and a column a candidate; 0 where the two were not aligned."""
        self._says = np.where(sure, lead, 0)
        self._echoes, self._total_says = np.zeros(len(direct)), np.zeros(len(direct))

    @property
    def echo(self) -> np.ndarray:
        """Each candidate's mean resemblance to the searchers, of which the surest count most."""
        return self._echoes / self._total_says

    def add(self, searchers: np.ndarray, to_pool: np.ndarray) -> None:
        rows = np.zeros((len(searchers), len(self.direct)))
        rows[:, self.pool] = to_pool
        rows[np.arange(len(searchers)), searchers] = 0
        says = np.maximum(self._says[searchers], 0.001)
        self._echoes += (says[:, None] * rows).sum(axis=0)
        self._echoes[searchers] += says * self.direct[searchers]
        self._total_says[self.pool] += says.sum()
        inherited = says[:, None] * np.minimum(2 * (rows - LINK), 1)
        self._says = np.maximum(self._says, inherited.max(axis=0))
        self.searchers = np.append(self.searchers, searchers)
        self.alike = np.vstack([self.alike, rows])

    def narrow(self, size: int) -> np.ndarray:
        """Keep the likeliest of the pool. Returns those that may search next, sure ones first."""
        promise = (self.direct + ECHO_CHOOSES * self.echo)[self.pool]
        self.pool = self.pool[np.argsort(-promise, kind="stable")[:size]]
        able = self.sure | (self.alike.max(axis=0) > SEARCHES)
        able[self.searchers] = False
        able = self.pool[able[self.pool]]
        return able[np.argsort(~self.sure[able], kind="stable")]

    def discount_plain(self) -> None:
        """A plain tune is rather like every other, so its resemblances prove less."""
        plain = np.zeros(len(self.direct))
        usual = np.minimum(self.alike[:, self.pool], LUCKY).mean(axis=1)
        plain[self.searchers] = np.maximum(usual - CROWD, LEAST_PLAIN)
        self.alike -= (plain + plain[self.searchers, None]) * (self.alike > 0)
        self.lead = self.lead - PLAIN_COST * plain

    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sources, targets and weights of the links, in both directions."""
        weights = np.square(np.maximum(self.alike - LINK, 0))
        mutual = weights[:, self.searchers]
        weights[:, self.searchers] = np.maximum(mutual, mutual.T) / 2  # as these come twice
        rows, others = np.nonzero(weights)
        ends = self.searchers[rows], others
        return np.concatenate(ends), np.concatenate(ends[::-1]), np.tile(weights[rows, others], 2)


def supported(
    positions: np.ndarray, scores: np.ndarray, sure: np.ndarray, lines: Lines, links: Links
) -> tuple[np.ndarray, dict[int, int]]:
    """New scores, and by position the hit that lifted each melody, if one did.

    Support spreads only from the melodies that are `sure` to be better than chance. It decides
    the order. The scores that are dealt out in that order are what the melodies earn one by one,
    with the query or through a sure hit, so they mean what those of `align` do.
    """
    direct = np.minimum(scores / EXACT, 1)
    field = best_places(positions, direct, FIELD)
    if not len(best := field[sure[field]][:1]):
        return scores, {}
    lead = direct - direct[field[-1]]
    (to_best,) = links(best, np.arange(len(direct)))
    promise = direct + ECHO_CHOOSES * to_best
    promise[best] = np.inf
    chosen = best_places(positions, promise, CANDIDATES)
    graph = _Graph(direct[chosen], lead[chosen], sure[chosen])
    graph.add(np.zeros(1, np.int64), to_best[chosen])
    for count, size in ROUNDS:
        if len(searchers := graph.narrow(size)[:count]):
            graph.add(searchers, links(chosen[searchers], chosen[graph.pool]))
    graph.discount_plain()
    merit = direct - 2  # the others follow the candidates
    merit[chosen] = _spread(graph) + ECHO_ORDERS * graph.echo
    merit[direct == direct[best]] = merit.max() + 1  # no family outvotes the closest match

    gives = sure[chosen[graph.searchers]]
    givers = chosen[graph.searchers[gives]]
    given = _passed_on(np.minimum(scores[givers], EXACT), EXACT * graph.alike[gives], lines)
    earned = scores.copy()
    earned[chosen] = np.maximum(scores[chosen], given.max(axis=0))
    dealt = np.flatnonzero((earned >= earned[chosen].min()) & (scores <= EXACT))
    raised, merit = scores.copy(), merit[dealt].round(9)  # so that copies stay tied
    raised[dealt] = np.sort(earned[dealt])[np.sort(merit).searchsorted(merit, "right") - 1]

    lifted = np.flatnonzero((raised[chosen] > scores[chosen] + LIFT) & given.any(axis=0))
    by = positions[givers[given[:, lifted].argmax(axis=0)]]
    return raised, dict(zip(positions[chosen[lifted]].tolist(), by.tolist(), strict=True))


def _passed_on(scores: np.ndarray, alike: np.ndarray, lines: Lines) -> np.ndarray:
    """What melodies earn through each hit: its score for a copy, and the line at the link's."""
    above = np.minimum((alike - lines.link) / (EXACT - lines.link), 1)
    below = lines.hit * np.maximum(alike, 0) / lines.link
    earned = np.where(above > 0, lines.hit + above * (scores[:, None] - lines.hit), below)
    return np.minimum(earned, scores[:, None])


def _spread(graph: _Graph) -> np.ndarray:
    """Each candidate's own evidence, plus what reaches it along links from the sure ones."""
    (sources, targets, weights), lead = graph.edges(), graph.lead
    degrees = np.bincount(sources, weights, len(lead))
    # A tune that leads its own close variants was partly lucky.
    ahead = np.bincount(sources, weights * (lead[sources] - lead[targets]), len(lead))
    lead = lead - LUCK_COST * np.maximum(ahead, 0) / (degrees + LUCK_DOUBT)
    weights /= np.sqrt((degrees[sources] + LEAK) * (degrees[targets] + LEAK))
    close = np.square(np.maximum(lead, 0))
    total = np.square(close)
    moving = total * graph.sure
    for _ in range(STEPS):
        moving = np.bincount(targets, weights * moving[sources], len(lead))
        total = total + moving
    # The last term orders those with no lead and no link.
    return np.sqrt(np.sqrt(total)) + CLOSE * close + 0.01 * lead


def rescaled(scores: np.ndarray, sample: np.ndarray | None = None) -> np.ndarray:
    """Another measure's scores on the scale of `align`, going by a mostly unrelated `sample`."""
    sample = scores if sample is None else sample
    usual, high = np.quantile(sample, [0.5, 0.9])
    spread = high - usual or np.ptp(scores) or 1
    odds = np.maximum(USUAL + (scores - usual) / spread * (HIGH - USUAL), 0)
    return odds / np.sqrt(1 + odds * odds)
