"""Amounts over an exposure become rates weighted by it, which is all that learners need."""

from dataclasses import replace

from glasstree.data.labels import check_range
from glasstree.data.outcomes import per_exposure
from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError, option
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training
from glasstree.shards.weights import mean_target, total_weight


def with_loss(training: Training, loss: str, power: float = 0.0, quantile: float = 0.5) -> Training:
    """With the loss in its target, once the rows are known to suit it."""
    target = replace(training.target, loss=loss, power=power, quantile=quantile)
    if target.exposure and not power:
        cure = option('loss="poisson" (for a tree, criterion=)', "--loss poisson")
        raise GlasstreeError(f"An exposure needs the Poisson, gamma or Tweedie loss. Pass {cure}.")
    if power and target != training.target:
        training.shards.gather(_check, target)
        if not mean_target(training.shards)[1]:
            raise GlasstreeError(
                f"{target.name!r} is 0 in every row, so there is no rate to learn."
            )
    return replace(training, target=target)


def as_rates(training: Training) -> Training:
    if not training.target.exposure:
        return training
    training = replace(training, shards=training.shards.derive(_rates))
    if not training.shards.sum(total_weight):
        raise GlasstreeError(f"{training.target.exposure!r} is 0 in every row that has any weight.")
    evidence = training.evidence and replace(training.evidence, are_counts=False)
    return replace(training, evidence=evidence)


def _check(shard: Shard, target: Target) -> None:
    check_range(shard.y, target, shard.first_row)


def _rates(shard: Shard) -> Shard:
    if shard.exposure is None:
        return shard
    y, weights = per_exposure(shard.y, shard.weights, shard.exposure)
    return replace(shard, y=y, weights=weights, exposure=None)
