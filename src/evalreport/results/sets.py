"""What a study of several test sets found."""

from evalreport.core.study import SetRole
from evalreport.results.comparison import Comparison
from evalreport.results.document import FORMAT, Document
from evalreport.results.metric import Difference
from evalreport.results.presentation import Presentation
from evalreport.results.result import Result


class SetResults[OfOneSet: (Result, Comparison)](Document, frozen=True, kw_only=True):
    """A whole result, or a whole comparison, for each set. Nothing is pooled over the sets."""

    format: int = FORMAT
    version: str
    created: str
    level: float
    sets: dict[str, OfOneSet]
    roles: dict[str, SetRole]
    # By set, then model (whose name is empty where there is one), then metric: its value less the first test set's.
    changes: dict[str, dict[str, dict[str, Difference]]]
    presentation: Presentation = Presentation()

    @property
    def test_sets(self) -> list[str]:
        """The names of the sets that the verdict rests on."""
        return [name for name in self.sets if self.roles[name] == "test"]

    @property
    def passed(self) -> bool:
        """Whether every test set meets every requirement."""
        return all(self.sets[name].passed for name in self.test_sets)

    def models(self, name: str) -> dict[str, Result]:
        """One set's results by model. A lone model has an empty name."""
        of_set: Result | Comparison = self.sets[name]
        if isinstance(of_set, Comparison):
            return of_set.models
        return {"": of_set}
