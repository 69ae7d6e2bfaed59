"""Finds a column by a name that a person typed, or that another export spelt differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from glasstree.errors import GlasstreeError, listing, suggestion


def folded(name: str) -> str:
    """The same for "Loan amount", "loan_amount" and "LOAN-AMOUNT"."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold().strip())


def are_numbered(names: Iterable[str]) -> bool:
    """Whether all are like x0 and x1, the names of columns that came without any."""
    return all(re.fullmatch(r"x\d+", name) for name in names)


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = list(names)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self._names:
            self._alike[folded(name)].append(name)

    def match(self, name: str) -> str | None:
        """The name itself, or else the only one that is spelt like it."""
        alike = self._alike.get(folded(name), [])
        if name in alike:
            return name
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str) -> str:
        found = self.match(name)
        if found is None:
            hint = suggestion(name, self._names) or f" The columns are {listing(self._names, 8)}."
            raise GlasstreeError(f"There is no column {name!r}.{hint}")
        return found


def find_column(name: str, names: Iterable[str]) -> str:
    """`name` as `names` spells it, whatever its letter case and spacing."""
    return Names(names).find(name)
