"""The client's side of a fit: it places partitions on workers, asks them, and replaces lost ones.

A question is one call to each worker's `Host`, with no task for the scheduler to place. Whatever
makes or changes a state is only logged, and goes along with the next question. When a worker is
lost, Dask computes its partitions again, and their new host replays the log.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from dask.delayed import Delayed, delayed
from distributed import Client, Future, as_completed, wait

from glasstree import progress
from glasstree.cluster.connection import DYING
from glasstree.cluster.host import ROOT, Host, Request, Step
from glasstree.cluster.partition import Partition
from glasstree.errors import GlasstreeError

# Seconds without an answer, after which the scheduler is asked whether the worker is still there.
_SILENCE = 1.0
# How often one question may cost a worker before it is taken to be the cause.
_ATTEMPTS = 4


@dataclass
class Traffic:
    """Between the client and all workers, once the partitions are loaded."""

    round_trips: int = 0
    bytes_sent: int = 0
    bytes_received: int = 0


class _LostError(Exception):
    pass


@dataclass(eq=False)
class _Placement:
    """A host, as the client knows it."""

    worker: str
    future: Future
    numbers: list[int]
    actor: Any = None
    next_step: int = 0


class Coordinator:
    def __init__(self, client: Client, sources: Sequence[Delayed]) -> None:
        """Each source computes a `Given`."""
        self.traffic = Traffic()
        self.remarks: dict[int, Any] = {}
        """Those of each `Given`, from the first question on."""
        self._client, self._sources = client, sources
        self._placements: list[_Placement] = []
        self._unplaced = set(range(len(sources)))
        self._fingerprints: dict[int, tuple[int, int]] = {}
        self._log: list[Step] = []
        self._parents: dict[int, int] = {}

    def derive(self, parent: int, make: bytes) -> int:
        state = ROOT + 1 + len(self._parents)
        self._parents[state] = parent
        self._log.append(Step(state, make, parent))
        return state

    def change(self, state: int, method: bytes) -> None:
        self._log.append(Step(state, method))

    def drop(self, state: int) -> None:
        self._log.append(Step(state))

    def ask(self, state: int, question: bytes, summed: bool) -> dict[int, Any]:
        """The answer of each partition that has rows, or their sums, by partition number."""
        answers: dict[int, Any] = {}
        answered = set[_Placement]()
        for _ in range(_ATTEMPTS):
            self._place()
            asked = [placement for placement in self._placements if placement not in answered]
            end = len(self._log)
            requests = {
                start: pickle.dumps(Request(self._steps(start, end), state, question, summed))
                for start in {placement.next_step for placement in asked}
            }
            sent = [requests[placement.next_step] for placement in asked]
            calls = [self._call(own, "serve", one) for own, one in zip(asked, sent, strict=True)]
            self.traffic.round_trips += 1
            self.traffic.bytes_sent += sum(map(len, sent))
            for placement, call in zip(asked, calls, strict=True):
                with suppress(_LostError):
                    answers |= self._reply(placement, call)
                    placement.next_step = end
                    answered.add(placement)
            if not self._unplaced:
                return answers
        raise GlasstreeError(DYING)

    def close(self) -> None:
        """Free everything on the workers."""
        self._cancel(placement.future for placement in self._placements)
        self._placements, self._unplaced = [], set(range(len(self._sources)))

    def _steps(self, start: int, end: int) -> dict[int, Step]:
        """That part of the log, without the work on states that nothing depends on any more."""
        steps = dict(enumerate(self._log[start:end], start))
        unused = {step.state for step in steps.values() if step.call is None}
        for step in reversed(steps.values()):
            if step.parent is not None and step.state not in unused:
                unused.discard(step.parent)
        return {at: s for at, s in steps.items() if s.call is None or s.state not in unused}

    def _place(self) -> None:
        """Compute the partitions that no host holds, and leave each where Dask made it."""
        if not self._unplaced:
            return
        numbers, name = sorted(self._unplaced), f"glasstree-partition-{uuid4().hex}"
        read = delayed(Partition)
        futures = self._client.compute(
            [
                read(number, self._sources[number], dask_key_name=(name, number))
                for number in numbers
            ]
        )
        try:
            for done, future in enumerate(as_completed(futures), 1):
                if future.status != "finished":
                    future.result()
                progress.report("partitions", done, len(futures))
            self._start_hosts(dict(zip(numbers, futures, strict=True)))
        finally:
            for future in futures:
                future.release()

    def _start_hosts(self, partitions: dict[int, Future]) -> None:
        holders, held = self._client.who_has(list(partitions.values())), defaultdict(list)
        for number, future in partitions.items():
            for worker in holders[future.key][:1]:
                held[worker].append(number)
        for worker, numbers in held.items():
            future = self._client.submit(
                Host,
                [partitions[number] for number in numbers],
                key=f"glasstree-host-{uuid4().hex}",
                workers=[worker],
                actor=True,
            )
            self._placements.append(_Placement(worker, future, numbers))
            self._unplaced -= set(numbers)
        for placement in self._placements[len(self._placements) - len(held) :]:
            with suppress(_LostError):
                self._connect(placement)

    def _connect(self, placement: _Placement) -> None:
        while placement.actor is None:
            try:
                wait(placement.future, _SILENCE)
                placement.actor = placement.future.result(_SILENCE)
            except TimeoutError:
                if placement.worker not in self._client.nthreads():
                    raise self._lost(placement) from None
        for number, found, remarks in self._reply(placement, self._call(placement, "receipts")):
            self.remarks[number] = remarks
            if self._fingerprints.setdefault(number, found) != found:
                raise GlasstreeError(
                    "A worker was lost, and its rows differed when they were computed again, as "
                    "they may after a shuffle. Write the table to Parquet, and fit on those files."
                )
        placement.numbers = [
            number for number in placement.numbers if self._fingerprints[number][0]
        ]
        if not placement.numbers:
            self._lost(placement)

    def _call(self, placement: _Placement, method: str, *arguments: bytes) -> Any:
        with suppress(RuntimeError):  # Dask already knows that the worker is gone.
            return getattr(placement.actor, method)(*arguments)

    def _reply(self, placement: _Placement, call: Any) -> Any:
        while call is not None:
            try:
                reply = call.result(_SILENCE)
            except TimeoutError:
                holders = self._client.who_has([placement.future])
                if placement.worker in holders.get(placement.future.key, ()):
                    continue
                break
            except OSError:
                break
            self.traffic.bytes_received += len(reply)
            if isinstance(answer := pickle.loads(reply), Exception):
                raise answer
            return answer
        raise self._lost(placement)

    def _lost(self, placement: _Placement) -> _LostError:
        """A host that may have missed a step is never asked again."""
        self._placements.remove(placement)
        self._unplaced.update(placement.numbers)
        self._cancel([placement.future])
        return _LostError()

    def _cancel(self, futures: Iterable[Future]) -> None:
        if self._client.status == "running":
            self._client.cancel(list(futures))
