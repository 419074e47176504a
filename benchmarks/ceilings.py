"""The most faults that any method could name, with an alarm on at most 5% of sound files. No part of ours is used.

A rival is told more than a method could know, and uses it in the best way, which Neyman and Pearson's lemma gives: name
the columns whose faults have the largest summed likelihood ratio, if that is more than 95% of sound files reach.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from faults import FORMS, KINDS

FALSE_ALARMS = 0.05
POOL = {"value": 4000, "tail": 300, "band": 1000}  # conditions drawn for each table, of which its faults are made
FILES_IN_A_TABLE = 48


@dataclass(frozen=True)
class Pool:
    """Conditions of one form, drawn as those of a planted fault are."""

    columns: np.ndarray  # the place of each one's column
    holds: np.ndarray  # a row for each case, and a column for each condition
    times: np.ndarray  # that each was drawn


def pool(draw, form):
    places = list(draw.features)
    drawn = Counter()
    for _ in range(POOL[form]):
        name, holds = draw.condition(form)
        drawn[places.index(name), holds.tobytes()] += 1
    holds = np.array([np.frombuffer(cells, bool) for _, cells in drawn], np.float32).T
    return Pool(np.array([place for place, _ in drawn]), np.ascontiguousarray(holds), np.array(list(drawn.values())))


class Faults:
    """Every fault of one kind that the pools allow. Arrays have an axis for each of its conditions."""

    def __init__(self, draw, pools, kind):
        self.draw = draw
        self.first, *others = (pools[form] for form in FORMS[kind])
        self.second = others[0] if others else Pool(np.array([-1]), np.ones((draw.rows, 1), np.float32), np.ones(1))
        first, second = np.meshgrid(self.first.columns, self.second.columns, indexing="ij")
        self.names = np.maximum(first, second) * (len(draw.features) + 1) + np.minimum(first, second) + 1
        self.cases = self.counts(np.full(draw.rows, True))
        times = np.outer(self.first.times, self.second.times) * (first != second)
        self.priors = {}
        for of_class, chance in draw.population.scopes().items():
            classes = slice(None) if of_class is None else [of_class]
            fits = draw.fits(self.cases[classes].sum(axis=0), np.bincount(draw.truth)[classes].sum())
            self.priors[of_class] = chance * times * fits / (times * fits).sum() / len(KINDS)

    def counts(self, is_counted):
        """Of those cases in each fault, by class."""
        by_class = [is_counted & (self.draw.truth == place) for place in range(len(self.draw.population.shares))]
        return np.array([self.first.holds[rows].T @ self.second.holds[rows] for rows in by_class])

    def drawn(self, of_class):
        """One fault's name and rows."""
        prior = self.priors[of_class]
        place = np.unravel_index(self.draw.rng.choice(prior.size, p=prior.ravel() / prior.sum()), prior.shape)
        return self.names[place], (self.first.holds[:, place[0]] * self.second.holds[:, place[1]]) > 0

    def evidence(self, is_wrong, rise):
        """By name, the likelihood ratios of the faults times their chances."""
        rates = np.array(self.draw.population.error_rates)[:, None, None]
        mistakes = self.counts(is_wrong)
        logs = mistakes * np.log1p(rise / rates) + (self.cases - mistakes) * np.log1p(-rise / (1 - rates))
        ratios = np.zeros(self.names.shape)
        for of_class, prior in self.priors.items():
            in_scope = logs.sum(axis=0) if of_class is None else logs[of_class]
            ratios += prior * np.exp(in_scope.clip(-50, 600))
        return np.bincount(self.names.ravel(), ratios.ravel(), (len(self.draw.features) + 1) ** 2)


def among_independent_cases(population, rise, generator, rng, files):
    """The rival is told each class's error rate, the rise, and how faults are planted."""
    sound, faulty = [], []
    for _ in range(files // FILES_IN_A_TABLE):
        draw = generator(population, rng)
        pools = {form: pool(draw, form) for form in POOL}
        kinds = [Faults(draw, pools, kind) for kind in KINDS]
        for index in range(FILES_IN_A_TABLE):
            is_wrong = draw.draw_mistakes()
            sound.append(sum(faults.evidence(is_wrong, rise) for faults in kinds).max())
            of_class = population.scope(index, rng)
            name, inside = kinds[index % len(KINDS)].drawn(of_class)
            is_wrong = rng.random(draw.rows) < draw.chances + rise * (inside & draw.in_class(of_class))
            evidence = sum(faults.evidence(is_wrong, rise) for faults in kinds)
            faulty.append(evidence[name] * (evidence.argmax() == name))
    return np.mean(faulty > np.quantile(sound, 1 - FALSE_ALARMS))
