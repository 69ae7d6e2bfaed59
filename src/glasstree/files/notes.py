"""The reader's notes about a file. They name options as the command line does."""

import re

from glasstree.errors import warn

_OPTION = re.compile(
    r"--(no-)?(separator|decimal|missing|encoding|date-format|dates|first-year|time-zone|header"
    r"|skip|sheet|categorical|ordered|ignore|weight)\b( (?='))?"
)


class Doubt(str):
    """A note that the reading may be wrong. Other notes only say what was done."""


def warn_of_doubts(notes: list[str]) -> None:
    for note in notes:
        if isinstance(note, Doubt):
            warn(note)


def in_python(sentence: str) -> str:
    """With `--date-format '%d/%m'` as `date_format='%d/%m'`, and so on."""
    return _OPTION.sub(
        lambda found: f"{found[2].replace('-', '_')}={'False' * bool(found[1])}", sentence
    ).replace("header=.", "header=True.")
