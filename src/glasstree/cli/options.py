"""Groups of options that several commands share. A field's docstring is its help."""

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token, validators


def _split_at_commas(_: Any, tokens: Sequence[Token]) -> tuple[str, ...]:
    lines = csv.reader((token.value for token in tokens), skipinitialspace=True)
    return tuple(name for line in lines for name in line if name)


#: `--option a,b` or `--option a --option b`. A name that holds a comma goes in double quotes.
Names = Annotated[
    tuple[str, ...], Parameter(converter=_split_at_commas, metavar="COLUMNS", show_default=False)
]
Name = Annotated[str | None, Parameter(metavar="COLUMN")]
Codes = Annotated[
    tuple[str, ...],
    Parameter(allow_leading_hyphen=True, metavar="[COLUMN=]CODE", show_default=False),
]
Count = Annotated[int | None, Parameter(validator=validators.Number(gte=0))]
Positive = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]


def _check_folds(_: Any, folds: int | None) -> None:
    if folds is not None and (folds < 0 or folds == 1):
        raise ValueError("Must be 2 or more, or 0 to skip validation.")


Folds = Annotated[int | None, Parameter(validator=_check_folds)]
Cluster = Annotated[
    str | None,
    Parameter(
        metavar="local|ADDRESS",
        help="Work on a Dask cluster. DATA may then be a folder, or a pattern in quotes.",
    ),
]
Model = Annotated[Path, Parameter(help="A file written by glasstree fit -o.")]
FitData = Annotated[
    Path,
    Parameter(
        help="A CSV, Parquet, Excel, ARFF, SAS, SPSS or Stata file, or - for standard input."
    ),
]
Data = Annotated[
    Path, Parameter(help="A table with the columns that the model tests, or - for standard input.")
]
LabelledData = Annotated[
    Path,
    Parameter(
        help="A table with the target and the columns that the model tests, "
        "or - for standard input."
    ),
]
Output = Annotated[Path | None, Parameter(alias="-o")]
Times = Annotated[tuple[float, ...], Parameter(metavar="TIME", show_default=False)]
At = Annotated[
    float | None,
    Parameter(metavar="TIME", help="In survival, the time at which the risks are measured."),
]
Class = Annotated[str | None, Parameter(metavar="CLASS", allow_leading_hyphen=True)]
Loss = Literal["squared_error", "poisson", "gamma", "tweedie", "quantile"]
ReasonCodes = Annotated[
    Path | None,
    Parameter(
        metavar="CSV", help="Your own texts for reasons, in the columns column, band and code."
    ),
]
Keep = Annotated[
    Names, Parameter(alias="--id", help="Columns to copy to the output, such as an identifier.")
]


def given(options: Any) -> dict[str, Any]:
    """The options of a group that the user has set."""
    return {name: value for name, value in asdict(options).items() if value not in (None, ())}


@Parameter(name="*", group=Group("Reading the file", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class FileOptions:
    separator: str | None = None
    """The character between cells. By default it is detected."""
    decimal: Annotated[str | None, Parameter(metavar="MARK")] = None
    """The decimal mark: a point or a comma."""
    missing: Codes = ()
    """A text that means a blank, such as -999 or pdays=-1. May be repeated."""
    encoding: str | None = None
    """The text encoding, such as cp1251."""
    date_format: str | None = None
    """How dates are written, such as %d/%m/%Y."""
    first_year: Annotated[int | None, Parameter(metavar="YEAR")] = None
    """The earliest year that two digits can stand for, such as 1930."""
    time_zone: Annotated[str | None, Parameter(metavar="ZONE")] = None
    """The zone of times that have none, such as Asia/Tokyo."""
    skip: Annotated[Count, Parameter(metavar="LINES")] = None
    """The number of lines above the header."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the first row holds the names. Without names the columns are x0, x1 and so on."""
    sheet: str | None = None
    """The sheet of an Excel workbook."""
    allow_blank: Names = ()
    """Columns that may be blank in every row to score."""


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    target: Annotated[str, Parameter(alias="-t", metavar="COLUMN")]
    """The column to predict."""
    task: Literal["classification", "regression"] | None = None
    """By default, regression if the target holds fractions or over 10 different numbers."""
    positive: Class = None
    """Which of two classes the scores refer to. By default the rarer one."""
    ignore: Names = ()
    """Columns to leave out, separated by commas."""
    categorical: Names = ()
    """Columns of codes to read as categories, though they look like numbers."""
    ordered: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=LEVELS", show_default=False)] = ()
    """The levels of a column from the lowest, such as size=S,M,L. May be repeated."""
    dates: Names = ()
    """Columns whose numbers are dates, such as a spreadsheet's 45385, or 20240403."""
    special: Codes = ()
    """A code among numbers that gets its own band, such as pdays=-1. May be repeated."""
    weight: Name = None
    """The column of row weights."""
    exposure: Name = None
    """The column of exposures for a count or a cost, such as years insured."""
    event: Name = None
    """Fit a survival model: the target is a time, and this column is 1 if the event was seen."""
    group: Name = None
    """Rows that share a value here, such as one patient's, stay together in validation."""
    time: Name = None
    """Validate on later rows only, in the order of this column."""


@Parameter(name="*", group=Group("Labels", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """For commands that compare a saved model with labelled rows."""

    target: Annotated[str | None, Parameter(alias="-t", metavar="COLUMN")] = None
    """The column of true values, if its name is not the one in the model."""
    weight: Name = None
    """The column of row weights."""
    exposure: Name = None
    """The column of exposures, if its name is not the one in the model."""
    event: Name = None
    """The column of events, if its name is not the one in the model."""
