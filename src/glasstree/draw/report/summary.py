"""What is predicted, and how well, in plain sentences."""

import math
from dataclasses import replace

import numpy as np

from glasstree.draw.report.evidence import Evidence
from glasstree.draw.report.spread import FEWEST_ROWS
from glasstree.draw.report.tables import TextTable
from glasstree.model.amounts import count_text, time_text
from glasstree.model.decision import Cutoff
from glasstree.model.notes import predicted_text, weight_notes
from glasstree.model.tree import Tree
from glasstree.model.wording import positive_text, safe_text
from glasstree.quality import (
    ClassQuality,
    CountQuality,
    Figure,
    NumberQuality,
    Quality,
    QuantileQuality,
    SurvivalQuality,
)
from glasstree.validate.result import figures_at
from glasstree.validate.text import percent_text

_MEANINGS = {
    "AUC": "How well it ranks the rows: 0.5 is chance and 1 is perfect.",
    "Gini": "How well it ranks the rows: 0 is chance.",
    "KS": "The widest gap between the two classes' scores.",
    "log loss": "The error of its probabilities. Lower is better.",
    "Brier score": "The squared error of its probabilities. Lower is better.",
    "accuracy": "The share of rows that get the right class.",
    "precision": "Of the rows predicted to be of a class, the share that are.",
    "recall": "Of the rows of a class, the share that it finds.",
    "average precision": "Precision, averaged over all cut-offs.",
    "calibration slope": "Best at 1. Below 1, its probabilities are too extreme.",
    "calibration intercept": "Best at 0. Above 0, its probabilities are too low.",
    "R²": "The share of the variance that it explains.",
    "RMSE": "The root of the mean squared error.",
    "MAE": "The mean size of an error.",
    "mean error": "Predicted less actual, on average. Best at 0.",
    "deviance explained": "The share of the baseline's deviance that it removes.",
    "mean deviance": "The error under the model's loss. Lower is better.",
    "actual / expected": "Best at 1. Above 1, it predicts too little.",
    "pinball loss explained": "The share of the baseline's loss that it removes.",
    "pinball loss": "The error of the quantile. Lower is better.",
    "coverage": "The share of rows at or below the prediction.",
    "Harrell's C": "How well it ranks the rows: 0.5 is chance and 1 is perfect.",
    "observed / expected": "Best at 1. Above 1, its risks are too low.",
}


def what_it_predicts(tree: Tree) -> str:
    target, name = tree.target, safe_text(tree.target.name)
    used = count_text(len(tree.router.columns), "column")
    if target.event:
        return (
            f"From {used}, the model gives each row a relative hazard of "
            f"{safe_text(target.event)}, and the risk of that event over time ({name})."
        )
    if not target.classes:
        return f"From {used}, the model gives each row its {predicted_text(target)}."
    if not isinstance(tree.decision, Cutoff):
        classes = f"{len(target.classes):,} class{'es' * (len(target.classes) > 1)}"
        text = f"From {used}, the model gives a probability to the {classes} of {name}"
        return " ".join([f"{text}, and predicts the likeliest.", *weight_notes(tree)])
    gives = "a total of points, and from it " * bool(tree.point_scale)
    side = "at least" if "=" in tree.decision.operator else "above"
    text = (
        f"From {used}, the model gives each row {gives}the probability that "
        f"{positive_text(target)} and not {safe_text(target.classes[1 - target.positive])}. "
        f"It flags a row if that is {side} {100 * target.threshold:g}%."
    )
    return " ".join([text, *weight_notes(tree)])


def how_well(quality: Quality) -> list[str]:
    if hides_amounts(quality):
        return [f"There are no figures: those of under {FEWEST_ROWS} rows would give them away."]
    match quality:
        case ClassQuality():
            return _of_two_classes(quality) if quality.target.is_binary else _of_classes(quality)
        case NumberQuality():
            return _of_amounts(quality)
        case CountQuality():
            return _of_counts(quality)
        case QuantileQuality():
            return _of_a_quantile(quality)
        case SurvivalQuality():
            return _of_survival(quality)


def figure_table(evidence: Evidence) -> TextTable | None:
    quality = evidence.result.quality
    if hides_amounts(quality):
        return None
    figures = quality.figures() + figures_at(quality, quality.useful_threshold)
    lines = [
        [f.name, f.text(f.value), f.interval_text(), f.text(f.baseline), _MEANINGS.get(f.name, "")]
        for f in figures
    ]
    table = TextTable.of(["figure", "model", "95% interval", "baseline", "meaning"], lines)
    return replace(table, has_prose=True)


def hides_amounts(quality: Quality) -> bool:
    return not quality.target.classes and quality.rows < FEWEST_ROWS


def _of_two_classes(quality: ClassQuality) -> list[str]:
    outcome, auc = positive_text(quality.target), quality.figure("AUC")
    observed, expected = map(quality.figure, ("observed rate", "expected rate"))
    sentences = [
        f"Of the rows measured, {_share(observed)} have {outcome}. "
        f"The model expects {percent_text(expected.value)}."
    ]
    if math.isnan(auc.value):
        return [*sentences, "They are all of one class, so its ranking cannot be measured."]
    sentences.append(
        f"Given one row with {outcome} and one without, it rates the first as the likelier "
        f"{_share(auc)} of the time. A coin would manage 50%."
    )
    sentences.append(f"At its cut-off {_flagging(quality)}")
    if threshold := quality.useful_threshold:
        sentences.append(
            f"As the class is rare, a cut-off near the average risk may serve better. "
            f"At {100 * threshold:g}% {_flagging(quality.at(threshold))}"
        )
    return sentences


def _flagging(quality: ClassQuality) -> str:
    flagged, recall, precision = map(quality.figure, ("flagged rate", "recall", "precision"))
    if not flagged.value:
        return "it flags no row."
    return (
        f"it flags {percent_text(flagged.value)} of the rows, and so catches {_share(recall)} of "
        f"those with {positive_text(quality.target)}. Of its flags, "
        f"{percent_text(precision.value)} are right."
    )


def _of_classes(quality: ClassQuality) -> list[str]:
    accuracy, auc = quality.figure("accuracy"), quality.figure("AUC")
    sentences = [
        f"It names the right class for {_share(accuracy)} of the rows measured. "
        f"Always naming the commonest would be right for {percent_text(accuracy.baseline)}."
    ]
    if not math.isnan(auc.value):
        sentences.append(
            "Given one row of a class and one of another, it rates the first as the likelier to be "
            f"of that class {_share(auc)} of the time. A coin would manage 50%."
        )
    return sentences


def _of_amounts(quality: NumberQuality) -> list[str]:
    name, error, explained = safe_text(quality.target.name), *map(quality.figure, ("MAE", "R²"))
    observed, expected = map(quality.figure, quality.rate_names[:2])
    sentences = [
        f"Its predictions are off by {_amount(error)} on average. Predicting the mean for every "
        f"row would be off by {error.text(error.baseline)}.",
        f"In the rows measured, {name} averages {_amount(observed)}. "
        f"The model expects {expected.text(expected.value)}.",
    ]
    if explained.value > 0:
        sentences.insert(1, f"It explains {_share(explained)} of the variance of {name}.")
    return sentences


def _of_counts(quality: CountQuality) -> list[str]:
    target, (observed, expected) = quality.target, map(quality.figure, quality.rate_names)
    unit = f" per unit of {safe_text(target.exposure)}" * bool(target.exposure)
    sentences = [
        f"In the rows measured, {safe_text(target.name)} averages {_amount(observed)}{unit}. "
        f"The model expects {expected.text(expected.value)}."
    ]
    if (explained := quality.figure("deviance explained")).value > 0:
        sentences.append(f"It explains {_share(explained)} of the deviance.")
    if observed.value > 0 and quality.rows >= 5 * FEWEST_ROWS:
        top = percent_text(1 - float(np.interp(0.8, *quality.lorenz())))
        sentences.append(
            f"The fifth of the {safe_text(target.exposure or 'rows')} that it rates highest has "
            f"{top} of the total {safe_text(target.name)}. Chance would give 20%."
        )
    return sentences


def _of_a_quantile(quality: QuantileQuality) -> list[str]:
    sentences = [
        f"Of the rows measured, {_share(quality.figure('coverage'))} are at or below their "
        f"prediction. The model aims at {100 * quality.target.quantile:g}%."
    ]
    if (explained := quality.figure("pinball loss explained")).value > 0:
        sentences.append(f"Its loss is {_share(explained)} below that of one figure for every row.")
    return sentences


def _of_survival(quality: SurvivalQuality) -> list[str]:
    ranking, sentences = quality.figure(quality.names[0]), []
    if not math.isnan(ranking.value):
        sentences.append(
            "Of two rows, it gives the higher hazard to the one whose event comes first "
            f"{_share(ranking)} of the time. A coin would manage 50%."
        )
    observed, expected = map(quality.figure, quality.rate_names)
    if not math.isnan(observed.value + expected.value):
        sentences.append(
            f"By {safe_text(quality.target.name)} = {time_text(quality.horizon)}, the observed "
            f"risk is {_share(observed)}. The model expects {percent_text(expected.value)}."
        )
    return sentences


def _share(figure: Figure) -> str:
    ends = f" ({percent_text(figure.low)} to {percent_text(figure.high)})"
    return percent_text(figure.value) + ends * (not math.isnan(figure.low))


def _amount(figure: Figure) -> str:
    ends = f" ({figure.interval_text()})"
    return figure.text(figure.value) + ends * (not math.isnan(figure.low))
