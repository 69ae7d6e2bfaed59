"""Each learner's parameters and `fit`, without scikit-learn, which takes a second to import.

The command line uses these as they are. `estimators/` documents them and adds scikit-learn's API.
"""

from glasstree.fitters.alternating import AlternatingClasses, AlternatingNumbers
from glasstree.fitters.base import Fitter
from glasstree.fitters.classic import Classic
from glasstree.fitters.ordinary import Listbb, OrdinaryClasses, OrdinaryNumbers

__all__ = [
    "AlternatingClasses",
    "AlternatingNumbers",
    "Classic",
    "Fitter",
    "Listbb",
    "OrdinaryClasses",
    "OrdinaryNumbers",
]
