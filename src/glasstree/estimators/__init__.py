"""The learners as scikit-learn estimators."""

from glasstree.estimators.alternating import ADTreeClassifier, ADTreeRegressor
from glasstree.estimators.classic import ClassicADTreeClassifier
from glasstree.estimators.ordinary import LISTBBClassifier, TreeClassifier, TreeRegressor
from glasstree.estimators.survival import ADTreeSurvival, TreeSurvival

__all__ = [
    "ADTreeClassifier",
    "ADTreeRegressor",
    "ADTreeSurvival",
    "ClassicADTreeClassifier",
    "LISTBBClassifier",
    "TreeClassifier",
    "TreeRegressor",
    "TreeSurvival",
]
