"""Synthetic tables with faults planted in known columns and periods, for the study of diagnosis and for the tests."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import signal, special

from evalreport.core.cases import Cases, Metadata
from evalreport.core.features import CaseDates, Feature
from evalreport.core.provenance import Input

FORMS = {
    "value": ["value"],
    "tail": ["tail"],
    "band": ["band"],
    "two values": ["value", "value"],
    "value and tail": ["value", "tail"],
    "two tails": ["tail", "tail"],
}
KINDS = tuple(FORMS)
FIRST_MONDAY = np.datetime64("2026-01-05").astype(int)


@dataclass(frozen=True)
class ArrayColumns:
    """Features that are already in memory."""

    columns: dict
    shows_values: bool = True
    giveaways: tuple = ()
    is_searched: bool = True

    def subset(self, rows):
        return replace(self, columns={name: replace(of, values=of.values[rows]) for name, of in self.columns.items()})

    def features(self, names=None):
        return {name: feature for name, feature in self.columns.items() if names is None or name in names}


@dataclass(frozen=True)
class Population:
    """Every second column holds names. A third of the columns shift the class mix, and neighbours are correlated."""

    shares: tuple = (0.7, 0.3)
    error_rates: tuple = (0.06, 0.15)
    rows: int = 10_000
    columns: int = 20
    group_size: int = 1  # half of the columns then describe whole groups
    group_spread: float = 0.0  # of the groups' log-odds of a mistake
    bad_groups: float = 0.0  # the share of groups that are nearly always wrong
    thinned: float = 1.0  # right cases are kept with this chance, and weighted up
    weight_spread: float = 0.0  # of the logarithm of weights that have nothing to do with the mistakes

    def scopes(self):
        """The chance that a fault is in each class alone, or in all (`None`). Small classes have none of their own."""
        large = [place for place, share in enumerate(self.shares) if share >= 0.2]
        return {None: 0.5 if large else 1.0} | {place: 0.5 / len(large) for place in large}

    def scope(self, number, rng):
        """The class of a fault with this number. Every second round of kinds is in one class alone."""
        large = [place for place in self.scopes() if place is not None]
        if number // len(KINDS) % 2 and large:
            return int(rng.choice(large))
        return None


@dataclass(frozen=True)
class Fault:
    """What was planted."""

    forms: dict  # by column: value, tail or band
    inside: np.ndarray  # the rows that meet its conditions
    of_class: int | None


@dataclass
class Draw:
    """One table, whose chances of a mistake can be raised before the mistakes are drawn."""

    population: Population
    rng: np.random.Generator

    def __post_init__(self):
        self.rows = round(self.population.rows / self.population.thinned)
        self.features = {}
        self.faults = []
        self.draw_table()

    def draw_table(self):
        """The groups, the features, the classes and the chances of a mistake."""
        population, rng = self.population, self.rng
        self.groups = np.arange(self.rows) // population.group_size
        tilt = np.zeros(self.rows)
        latent = np.zeros((2, self.rows))
        for index in range(population.columns):
            is_of_group = index % 4 < 2
            noise = rng.standard_normal(self.rows)
            if is_of_group:
                noise = noise[self.groups]
            latent[int(is_of_group)] = 0.4 * latent[int(is_of_group)] + np.sqrt(1 - 0.4**2) * noise
            values = latent[int(is_of_group)].copy()
            self.features[f"c{index}"] = self._names(values) if index % 2 else self._numbers(values)
            if index % 3 == 0:
                tilt += values
        self.draw_classes(0.4 * tilt)

    def draw_classes(self, tilt):
        """A higher tilt makes the later classes commoner."""
        population, rng = self.population, self.rng
        classes = len(population.shares)
        odds = np.log(population.shares)[:, None] + np.linspace(0, 1, classes)[:, None] * tilt
        self.truth = (odds + rng.gumbel(size=odds.shape)).argmax(axis=0)
        rates = np.array(population.error_rates)[self.truth]
        effects = population.group_spread * rng.standard_normal(self.rows)[self.groups]
        self.chances = 1 / (1 + (1 / rates - 1) * np.exp(-effects))
        self.chances[(rng.random(self.rows) < population.bad_groups)[self.groups]] = 0.9

    def _names(self, values):
        count = self.rng.choice([2, 3, 4, 5, 8, 12])
        shares = self.rng.dirichlet(np.full(count, 6.0))
        codes = np.quantile(values, shares.cumsum()[:-1]).searchsorted(values)
        return Feature("name", codes.astype(float), tuple(f"v{code}" for code in range(count)))

    def _numbers(self, values):
        forms = (values, np.exp(values), np.round(50 + 15 * values))
        return Feature("number", forms[self.rng.integers(len(forms))])

    def condition(self, form, taken=()):
        """A column that is not taken, and the rows that meet a value, a tail or a band of it."""
        kind = "name" if form == "value" else "number"
        name = self.rng.choice([name for name, of in self.features.items() if of.kind == kind and name not in taken])
        values = self.features[name].values
        if form == "value":
            return name, values == self.rng.choice(values[~np.isnan(values)])
        share = self.rng.uniform(0.05, 0.4)
        start = self.rng.uniform(0.15, 0.85 - share) if form == "band" else self.rng.choice([0, 1 - share])
        low, high = np.nanquantile(values, [start, min(start + share, 1)])
        return name, (values >= low) & (values <= high)

    def in_class(self, of_class):
        return np.full(self.rows, True) if of_class is None else self.truth == of_class

    def fits(self, cases, among):
        """Whether so many cases among so many are of a fault's size."""
        return (cases * self.population.thinned >= 100) & (cases / among >= 0.02) & (cases / among <= 0.15)

    def plant(self, kind, rise, of_class=None, taken=()):
        """Raises the error rate by `rise` on 2 to 15% of the class's cases, and 100 at least. Gives the columns."""
        in_class = self.in_class(of_class)
        for _ in range(1000):
            chosen, inside = {}, np.full(self.rows, True)
            for form in FORMS[kind]:
                name, holds = self.condition(form, [*taken, *chosen])
                chosen[name] = form
                inside &= holds
            if self.fits((inside & in_class).sum(), in_class.sum()):
                self.chances[inside & in_class] += rise
                self.faults.append(Fault(chosen, inside, of_class))
                return set(chosen)
        raise ValueError(f"no {kind} fits")

    def draw_mistakes(self):
        return self.rng.random(self.rows) < self.chances

    def draw_weights(self):
        return np.exp(self.population.weight_spread * self.rng.standard_normal(self.rows))

    def cases(self, days=None):
        """Draws the mistakes. A case's row number is its place in the draw."""
        population, rng = self.population, self.rng
        classes = len(population.shares)
        is_wrong = self.draw_mistakes()
        predicted = (self.truth + is_wrong * rng.integers(1, classes, self.rows)) % classes
        weights = self.draw_weights()
        weights[~is_wrong] /= population.thinned
        is_weighted = population.thinned < 1 or population.weight_spread
        cases = Cases(
            input=Input(file=None, sha256="0" * 64, rows=self.rows),
            classes=tuple(map(str, range(classes))),
            positive=1 if classes == 2 else None,
            truth=self.truth,
            predicted=predicted,
            weights=weights if is_weighted else None,
            groups=self.groups if population.group_size > 1 else None,
            metadata=Metadata(
                row_numbers=np.arange(self.rows),
                own_columns=ArrayColumns(self.features),
                dates=None if days is None else CaseDates("date", FIRST_MONDAY + days.astype(float), "week"),
            ),
        )
        return cases.subset(np.flatnonzero(is_wrong | (rng.random(self.rows) < population.thinned)))


class FieldDraw(Draw):
    """A second generator, of tables as they come from the field.

    Names have a long tail, numbers are skewed, tied or partly blank, and all share three factors. Groups differ in size
    and have heavy-tailed effects. Within a group, mistakes come in runs and some columns drift, as in a video.
    """

    def draw_table(self):
        population, rng = self.population, self.rng
        self.groups = np.arange(self.rows)
        if population.group_size > 1:
            sizes = rng.lognormal(0, 0.8, self.rows // population.group_size)
            self.groups = np.sort(rng.choice(len(sizes), self.rows, p=sizes / sizes.sum()))
            self.groups = np.unique(self.groups, return_inverse=True)[1]
        factors = rng.standard_normal((3, self.rows))
        for index in range(population.columns):
            values = 0.6 * factors[rng.integers(3)] + 0.8 * rng.standard_normal(self.rows)
            if index % 5 < 2:
                values = values[self.groups]
            elif index % 5 == 2 and population.group_size > 1:
                values = self._drifting(0.95)
            self.features[f"c{index}"] = self._names(values) if index % 2 else self._numbers(values)
        self.draw_classes(factors[0])

    def draw_classes(self, tilt):
        super().draw_classes(tilt)
        population, rng = self.population, self.rng
        log_odds = special.logit(population.error_rates)[self.truth]
        effects = population.group_spread * rng.standard_t(4, self.rows) / np.sqrt(2)
        effects += 4 * (rng.random(self.rows) < population.bad_groups)
        self.chances = special.expit(log_odds + effects[self.groups])

    def _drifting(self, memory):
        """Standard normal values, each correlated with the one before it."""
        return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], self.rng.standard_normal(self.rows))

    def _names(self, values):
        count = self.rng.choice([2, 3, 6, 10, 20, 30])
        shares = self.rng.permutation(1 / np.arange(1, count + 1))
        codes = (shares.cumsum()[:-1] / shares.sum()).searchsorted(special.ndtr(values))
        return Feature("name", codes.astype(float), tuple(f"v{code}" for code in range(count)))

    def _numbers(self, values):
        shares = special.ndtr(values)
        is_blank = self.rng.random(self.rows)[self.groups] < 0.1
        forms = (
            np.round(100 / (1 - shares) ** 0.7, 2),  # amounts
            np.floor(np.maximum(np.exp(1.2 * values + 1) - 1.5, 0)),  # counts, of which many are 0
            np.where(is_blank, np.nan, np.round(shares, 3)),
            np.round(values + 3 * (values > 0.5), 1),  # two clusters
        )
        return Feature("number", forms[self.rng.integers(len(forms))])

    def draw_mistakes(self):
        if self.population.group_size == 1:
            return super().draw_mistakes()
        return special.ndtr(self._drifting(0.7)) < self.chances

    def draw_weights(self):
        """One for each stratum, which is a value of the first column of names."""
        by_stratum = super().draw_weights()
        return by_stratum[self.features["c1"].values.astype(int)]
