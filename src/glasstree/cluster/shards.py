"""`Shards` on a cluster, with a state for each partition that has rows."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from distributed.protocol.pickle import dumps

from glasstree.cluster.coordinator import Coordinator
from glasstree.cluster.host import added, in_order
from glasstree.shards.seam import Result, Shards, State


class OnCluster(Shards[State]):
    in_one_piece = False

    def __init__(self, coordinator: Coordinator, state: int) -> None:
        self.coordinator, self._state = coordinator, state
        weakref.finalize(self, coordinator.drop, state)

    def derive(
        self, make: Callable[..., Result], *args: object, **kwargs: object
    ) -> Shards[Result]:
        return OnCluster(
            self.coordinator, self.coordinator.derive(self._state, _packed(make, args, kwargs))
        )

    def change(self, method: Callable[..., Result], *args: object, **kwargs: object) -> None:
        self.coordinator.change(self._state, _packed(method, args, kwargs))

    def gather(
        self, question: Callable[..., Result], *args: object, **kwargs: object
    ) -> list[Result]:
        return in_order(
            self.coordinator.ask(self._state, _packed(question, args, kwargs), summed=False)
        )

    def sum(self, question: Callable[..., Result], *args: object, **kwargs: object) -> Result:
        answers = self.coordinator.ask(self._state, _packed(question, args, kwargs), summed=True)
        total: Result = added(answers)
        return total


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def __call__(self, state: object) -> Any:
        return self.function(state, *self.args, **self.kwargs)


def _packed(
    function: Callable[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> bytes:
    """Pickled at once, because the learner may alter the arguments before they are sent."""
    return bytes(dumps(_Call(function, args, kwargs)))
