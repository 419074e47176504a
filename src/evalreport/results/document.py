"""What all stored results have in common."""

from msgspec import Struct
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from evalreport.core.publishing import PathLike, publisher

FORMAT = 2


class Document(Struct, frozen=True, dict=True):
    """Anything that can be saved and shown. Its `__dict__` may hold the cases that it was made from."""

    def save(self, *paths: PathLike, figures: PathLike | None = None) -> None:
        """Write the report. Every output is made before any is written, so an error leaves older files as they were.

        Parameters
        ----------
        *paths
            Where to write. The ending of each decides its format.
        figures
            A folder in which to write each figure as PDF, SVG and PNG.

        Examples
        --------
        >>> import evalreport
        >>> evalreport.evaluate([0, 1, 1], [0, 1, 0]).save("report.html", "report.json")
        """
        publisher().save(self, paths, figures)

    def to_frame(self) -> pd.DataFrame:
        """Every number as a row of one table, which is also what a `.csv` output holds.

        Returns
        -------
        pandas.DataFrame
            With the columns `scope`, `set`, `model`, `against`, `column`, `part`, `class`, `metric`, `value`, `low`,
            `high`, `p`, `p_adjusted` and `reason`.

        Examples
        --------
        >>> import evalreport
        >>> table = evalreport.evaluate(["cat", "dog", "dog"], ["cat", "dog", "cat"]).to_frame()
        >>> table.query("scope == 'class' and metric == 'recall'")["value"].tolist()
        [1.0, 0.5]
        """
        return publisher().to_frame(self)

    def to_dict(self) -> dict[str, float]:
        """The defined metrics as one flat dict, which `mlflow.log_metrics` takes as it is.

        Returns
        -------
        dict
            With keys such as `accuracy`, `accuracy.low`, `class/cat/recall` and `slice/site/north/accuracy`.

        Examples
        --------
        >>> import evalreport
        >>> evalreport.evaluate(["cat", "dog", "dog"], ["cat", "dog", "cat"]).to_dict()["class/dog/recall"]
        0.5
        """
        return publisher().to_dict(self)

    def figure(self, name: str, width: float | None = None) -> Figure:
        """One of the report's figures, newly drawn, to restyle or to save.

        Parameters
        ----------
        name
            As `save(figures=...)` names its file, such as `roc` or `confusion`. A wrong name lists the right ones.
        width
            In millimetres. By default, it is as wide as in the report.

        Returns
        -------
        matplotlib.figure.Figure
            With one `Axes`. pyplot does not know it, so it needs no closing.

        Examples
        --------
        >>> import evalreport
        >>> figure = evalreport.evaluate([0, 1, 1], scores=[0.2, 0.9, 0.4]).figure("roc")
        >>> _ = figure.axes[0].set_xlabel("False positive rate (%)")
        >>> figure.savefig("roc.svg")
        """
        return publisher().figure(self, name, width)

    def __repr__(self) -> str:
        return publisher().summary(self)

    def _repr_html_(self) -> str:
        return publisher().notebook_html(self)
