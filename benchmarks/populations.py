"""The populations on which the intervals were developed, and the ways in which a test set is drawn from them."""

from dataclasses import dataclass, replace

import numpy as np
from simulation import predictions_of

from evalreport.analysis.evaluation import Evaluation

TRUTH_CELLS = 3_000_000  # the scores from which a population's true values are worked out
BLUR = 0.6  # the noise that makes a worse model


@dataclass(frozen=True)
class Population:
    """Each class's evidence is noise, raised by `skill` for the true class. The scores are its softmax."""

    counts: tuple[int, ...]  # the cases of each class in a test set, on average unless `is_fixed`
    skill: float
    is_fixed: bool = False
    noise: str = "normal"  # or heavy, skewed, unequal
    label_noise: float = 0.0  # the share of cases whose evidence is that of a random class
    blur: float = 0.0  # further noise, of the model's own
    sharpness: float = 1.0  # above 1, the probabilities are overconfident
    decimals: int | None = None  # rounding the evidence makes ties
    groups: int | None = None
    unevenness: float = 0.0  # the standard deviation of the logarithms of the groups' sizes
    correlation: float = 0.0  # of the noise within a group
    one_class: float = 0.0  # the share of a group's rows that have its first row's class
    bad_groups: float = 0.0  # the share of groups in which the model has no skill
    weights: str | None = None  # by-class, uneven or by-score
    is_mirrored = False  # its equal models can always be swapped

    @property
    def is_weakly_grouped(self):
        """Whether the narrower aim of width applies."""
        return bool(self.groups) and self.correlation <= 0.05 and not self.bad_groups

    def true_evaluation(self):
        """Of a large sample of independent rows, with the weights that make it the population."""
        rows = TRUTH_CELLS // max(len(self.counts), 6)
        rng = np.random.default_rng(0)
        if len(self.counts) > 20:
            rows *= 3
        truth = rng.choice(len(self.counts), rows, p=np.divide(self.counts, sum(self.counts)))
        alone = np.arange(rows)
        cases = self._scored(truth, self._evidence(rng, truth, alone) + self.blur * self._noise(rng, alone))
        if self.weights == "by-class":
            cases = replace(cases, weights=self._class_weights(truth))
        return Evaluation(cases)

    def draw(self, rng):
        """One test set."""
        return self.draw_models(rng, [self.blur])[0]

    def worse(self):
        """The same cases, with a worse model."""
        return replace(self, blur=BLUR)

    def draw_rivals(self, rng):
        """One test set, scored by this model and by two equal ones that are `worse`."""
        return self.draw_models(rng, [0, BLUR, BLUR])

    def draw_models(self, rng, blurs):
        """One test set, scored by models that see the same evidence, each through so much noise of its own."""
        truth, groups = self._cases(rng)
        evidence = self._evidence(rng, truth, groups)
        weights, kept = self._weights(rng, truth, evidence)
        models = []
        for blur in blurs:
            blurred = evidence + blur * self._noise(rng, groups) if blur else evidence
            cases = self._scored(truth, blurred, weights=weights, groups=groups if self.groups else None)
            models.append(cases.subset(kept))
        return models

    def _cases(self, rng):
        classes, rows = len(self.counts), sum(self.counts)
        truth = rng.choice(classes, rows, p=np.divide(self.counts, rows))
        if self.is_fixed:
            truth = rng.permutation(np.arange(classes).repeat(self.counts))
        if not self.groups:
            return truth, np.arange(rows)
        sizes = rng.lognormal(0, self.unevenness, self.groups)
        ends = (sizes.cumsum() / sizes.sum() * (rows - self.groups)).round().astype(int)
        groups = np.concatenate([np.arange(self.groups), np.arange(self.groups).repeat(np.diff(ends, prepend=0))])
        return np.where(rng.random(rows) < self.one_class, truth[groups], truth), groups

    def _noise(self, rng, groups):
        def drawn(count):
            shape = (len(self.counts), count)
            if self.noise == "heavy":
                return rng.standard_t(3, shape) / np.sqrt(2)
            if self.noise == "skewed":
                return rng.standard_exponential(shape) - 1
            return rng.standard_normal(shape)

        own = drawn(len(groups))
        if not self.correlation:
            return own
        return np.sqrt(self.correlation) * drawn(groups.max() + 1)[:, groups] + np.sqrt(1 - self.correlation) * own

    def _evidence(self, rng, truth, groups):
        rows = len(truth)
        evidence = self._noise(rng, groups)
        if self.noise == "unequal":
            evidence *= np.where(truth == len(self.counts) - 1, 1.6, 0.8)
        looks_like = np.where(rng.random(rows) < self.label_noise, rng.integers(len(self.counts), size=rows), truth)
        is_bad = rng.random(groups.max() + 1) < self.bad_groups
        evidence[looks_like, np.arange(rows)] += self.skill * ~is_bad[groups]
        return evidence

    def _scored(self, truth, evidence, **fields):
        predicted = evidence.argmax(axis=0)
        if self.decimals is not None:
            evidence = evidence.round(self.decimals)
        logits = self.sharpness * (self.skill * evidence + np.log(self.counts)[:, None])
        logits = np.maximum(logits - logits.max(axis=0), -30)
        scores = np.exp(logits)
        return predictions_of(truth, scores / scores.sum(axis=0), predicted, **fields)

    def _class_weights(self, truth):
        return np.where(truth == 0, 20.0, 1.0)

    def _weights(self, rng, truth, evidence):
        """Each case's weight, and the places of the cases that are kept."""
        everyone = np.arange(len(truth))
        if self.weights == "by-class":  # a case-control study, with one control in twenty
            return self._class_weights(truth), everyone
        if self.weights == "uneven":
            return rng.lognormal(0, 1, len(truth)), everyone
        if self.weights == "by-score":  # every flagged case is checked, and one in five of the others
            weights = np.where(evidence.argmax(axis=0) == 0, 5.0, 1.0)
            return weights, np.flatnonzero(rng.random(len(truth)) < 1 / weights)
        return None, everyone


P = Population

# The intervals' constants were set on these, so their coverage here proves little. See `held_out.py`.
DEVELOPMENT = {
    "10 positives": P((200, 10), 1.8, is_fixed=True),
    "10 positives, weak model": P((100, 10), 0.7, is_fixed=True),
    "10 positives, heavy tails": P((200, 10), 2.4, is_fixed=True, noise="heavy"),
    "10 and 10": P((10, 10), 1.6, is_fixed=True),
    "20 positives, label noise": P((200, 20), 3.0, label_noise=0.08),
    "30 and 30, overconfident": P((30, 30), 2.5, sharpness=3),
    "500 rows, good model": P((400, 100), 2.9),
    "5 classes of 10": P((10,) * 5, 2.6, is_fixed=True),
    "40 classes of 10": P((10,) * 40, 3.0, is_fixed=True),
    "one class of 10 among large ones": P((200, 200, 100, 10), 2.4, is_fixed=True, noise="heavy"),
    "12 sites, weak": P((900, 300), 1.8, groups=12, correlation=0.02),
    "10 uneven sites, none": P((400, 200), 1.6, groups=10, unevenness=0.8),
    "30 uneven groups, strong": P((400, 200), 1.9, groups=30, unevenness=1.0, correlation=0.7, one_class=0.5),
    "40 patients of one class": P((250, 150), 2.0, groups=40, unevenness=0.5, correlation=0.5, one_class=1),
    "30 groups, 4 classes": P((200,) * 4, 2.5, groups=30, unevenness=0.8, correlation=0.3, one_class=0.3),
    "case-control": P((80, 40), 2.0, is_fixed=True, weights="by-class"),
    "uneven weights": P((200, 50), 2.0, weights="uneven"),
    "checked by score": P((800, 100), 1.8, weights="by-score"),
    "uneven weights, 40 groups": P((400, 200), 1.9, groups=40, unevenness=0.7, correlation=0.3, weights="uneven"),
    "12 positives, skewed scores": P((300, 12), 1.9, is_fixed=True, noise="skewed"),
    "10 positives that vary more": P((90, 10), 2.2, is_fixed=True, noise="unequal"),
    "15 positives, heavy tails, ties": P((150, 15), 2.0, is_fixed=True, noise="heavy", decimals=0),
    "14 and 11, weak model": P((14, 11), 0.8, is_fixed=True),
    "25 positives, label noise": P((500, 25), 2.6, label_noise=0.15),
    "120 rows, overconfident": P((70, 50), 1.7, sharpness=2.5, noise="heavy"),
    "120 rows, underconfident": P((80, 40), 2.1, sharpness=0.4),
    "2,000 rows, 99% right": P((1500, 500), 3.6, label_noise=0.01),
    "3 classes of 15, skewed scores": P((15, 15, 15), 2.0, is_fixed=True, noise="skewed"),
    "7 classes of 400 down to 12": P((400, 150, 80, 40, 25, 15, 12), 2.6, is_fixed=True, label_noise=0.05),
    "60 classes of 12, heavy tails": P((12,) * 60, 4.0, is_fixed=True, noise="heavy"),
    "10 sites, unrelated rows": P((1200, 800), 1.7, groups=10),
    "14 uneven sites": P((700, 150), 2.0, groups=14, unevenness=0.7, correlation=0.03),
    "35 sites, 3 classes": P((900, 500, 350), 2.2, groups=35, unevenness=0.4, correlation=0.04),
    "80 uneven sites, heavy tails": P((1600, 400), 1.8, groups=80, unevenness=1.1, correlation=0.02, noise="heavy"),
    "30 patients, near copies": P((180, 120), 1.6, groups=30, unevenness=0.4, correlation=0.9, one_class=1),
    "45 very uneven groups": P((600, 300), 1.8, groups=45, unevenness=1.4, correlation=0.5, one_class=0.3),
    "60 groups, 5 classes, skewed": P((160,) * 5, 2.4, groups=60, unevenness=0.6, correlation=0.4, noise="skewed"),
    "40 groups, a tenth of them bad": P((700, 500), 2.6, groups=40, unevenness=0.5, bad_groups=0.1),
    "case-control, heavy tails": P((150, 60), 1.7, is_fixed=True, noise="heavy", weights="by-class"),
    "uneven weights, 3 classes": P((150, 90, 60), 2.0, label_noise=0.05, weights="uneven"),
    "a fifth of the negatives checked": P((1200, 250), 1.5, noise="skewed", weights="by-score"),
    "case-control, 50 patients": P((300, 200), 1.6, groups=50, correlation=0.5, one_class=1, weights="by-class"),
    "uneven weights, 35 sites": P((500, 250), 1.7, groups=35, unevenness=0.6, correlation=0.05, weights="uneven"),
    "4 positives": P((120, 4), 2.0, is_fixed=True),
    "classes of 100, 30, 3 and 1": P((100, 30, 3, 1), 2.3, is_fixed=True),
    "50 classes of 5": P((5,) * 50, 3.2, is_fixed=True),
    "12 uneven groups, near copies": P((150, 150), 1.6, groups=12, unevenness=0.9, correlation=0.8, one_class=0.5),
    "11 positives, heavy tails": P((250, 11), 2.0, is_fixed=True, noise="heavy"),
    "13 positives, label noise": P((120, 13), 2.4, is_fixed=True, label_noise=0.2),
    "18 and 12, skewed scores": P((18, 12), 1.2, is_fixed=True, noise="skewed"),
    "30 positives that vary more, ties": P((600, 30), 1.8, noise="unequal", decimals=0),
    "200 rows, overconfident": P((140, 60), 2.0, sharpness=4, label_noise=0.04),
    "90 rows, underconfident": P((50, 40), 1.3, sharpness=0.5, noise="skewed"),
    "1,500 rows, 98% right": P((1200, 300), 3.4, noise="heavy"),
    "4 classes of 12, heavy tails": P((12,) * 4, 2.0, is_fixed=True, noise="heavy"),
    "6 classes of 300 down to 10": P((300, 120, 50, 25, 15, 10), 2.4, is_fixed=True, noise="skewed"),
    "30 classes of 10, label noise": P((10,) * 30, 3.4, is_fixed=True, label_noise=0.1),
    "10 sites": P((600, 400), 1.5, groups=10, unevenness=0.3, correlation=0.01),
    "16 uneven sites, unrelated rows": P((1300, 300), 2.1, groups=16, unevenness=0.9),
    "40 sites, 3 classes, heavy tails": P((700, 400, 200), 2.0, groups=40, correlation=0.05, noise="heavy"),
    "32 patients, near copies": P((200, 180), 1.9, groups=32, unevenness=0.6, correlation=0.85, one_class=1),
    "50 very uneven groups": P((700, 250), 1.6, groups=50, unevenness=1.3, correlation=0.6, noise="skewed"),
    "36 groups, 4 classes": P((250, 200, 150, 100), 2.2, groups=36, unevenness=0.7, correlation=0.4, one_class=0.6),
    "30 groups, one in twelve bad": P((500, 400), 2.3, groups=30, unevenness=0.3, bad_groups=0.08),
    "case-control, label noise": P((200, 80), 2.0, is_fixed=True, label_noise=0.05, weights="by-class"),
    "uneven weights, heavy tails": P((180, 70), 1.7, noise="heavy", weights="uneven"),
    "a fifth of the negatives checked, ties": P((900, 200), 1.7, decimals=1, weights="by-score"),
    "case-control, 60 patients": P((240, 180), 1.8, groups=60, correlation=0.4, one_class=1, weights="by-class"),
    "uneven weights, 30 sites": P((450, 300), 1.6, groups=30, unevenness=0.8, correlation=0.1, weights="uneven"),
    "3 positives": P((80, 3), 1.7, is_fixed=True),
    "classes of 150, 20, 4, 2 and 1": P((150, 20, 4, 2, 1), 2.2, is_fixed=True),
    "25 classes of 4": P((4,) * 25, 2.8, is_fixed=True),
    "11 uneven groups, near copies": P((160, 120), 1.5, groups=11, unevenness=1.0, correlation=0.75, one_class=0.4),
}
