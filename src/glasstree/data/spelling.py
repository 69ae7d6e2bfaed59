"""What a text may stand for. Frames and files share these rules, so that they agree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

#: Missing among numbers, dates and Booleans, in any letter case. Among words, "NA" may be a place.
MISSING_MARKERS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"}
    | {".", "..", "-", "--", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
TRUTHS = {"false": False, "true": True}

#: A leading zero makes digits a code: "01234" is not "1234".
CODE = r"^0[0-9]+(?:\.[0-9]+)?$"
#: Numbers of this shape are codes if only their text tells some apart, as with 250.1 and 250.10.
LONG_CODE = r"^[0-9]{3}(?:\.[0-9]{1,2})?$"

#: With more distinct numbers than this, a column is a measurement and no short list of choices.
MANY_NUMBERS = 12

_WHOLE = re.compile(r"(-?[0-9]+)(?:\.0)?")


def is_marker(value: object) -> bool:
    """Whether it is a text that often stands for a blank."""
    return isinstance(value, str) and value.strip().lower() in MISSING_MARKERS


def are_strays(n_numbers: int, n_distinct: int, n_texts: int, n_distinct_texts: int) -> bool:
    """Whether a column's texts are errors among its numbers, and not levels like "5 or more"."""
    n_cells = n_numbers + n_texts
    if n_distinct > MANY_NUMBERS and (n_texts <= n_cells / 10 or n_distinct_texts <= 3):
        return True
    return n_texts <= max(1, n_cells / 100) and n_numbers > n_texts


def why_codes(texts: Collection[str]) -> str | None:
    """Why a column's distinct numbers are codes, as the end of a sentence; None if they are not."""
    # 007.50 is an amount that was padded, if all have as many decimals. One is too few to tell.
    decimals = {len(text.partition(".")[2]) for text in texts}
    is_padded = len(decimals) == 1 and min(decimals) > 1
    if not is_padded and (code := next(filter(re.compile(CODE).match, texts), None)):
        return f"codes like {code!r} start with a zero"
    if all(map(re.compile(LONG_CODE).match, texts)) and (pair := same_number(texts)):
        return f"the codes {pair[0]!r} and {pair[1]!r} would be one number"
    return None


def same_number(texts: Collection[str]) -> tuple[str, str] | None:
    """Two different texts of the same number, such as 1.1 and 1.10, if there are any."""
    longer = {text[:-1] for text in texts if text[-3:-2] == "." and text.endswith("0")}
    return next(((text, f"{text}0") for text in texts if text in longer), None)


def spellings(text: str) -> tuple[str, ...]:
    """How programs write this same value. They are few, so that an export can list them all."""
    if whole := _WHOLE.fullmatch(text):
        return whole[1], f"{whole[1]}.0"
    truths = (text.lower(), text.capitalize(), text.upper())
    return truths if text.lower() in TRUTHS and text in truths else (text,)


def near_duplicates(values: Iterable[Any]) -> list[list[Any]]:
    """The groups that differ only in letter case, a final full stop or the form of characters."""
    groups = defaultdict(list)
    for value in values:
        groups[unicodedata.normalize("NFKC", str(value)).casefold().rstrip(".").strip()].append(
            value
        )
    return [group for group in groups.values() if len(group) > 1]


def loose_text(text: str) -> str:
    """The same for all `spellings`, whatever the spaces around them and the form of accents."""
    text = unicodedata.normalize("NFC", text.strip()).replace("\xa0", " ")
    text = re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)
    return text.lower() if text.lower() in TRUTHS else text
