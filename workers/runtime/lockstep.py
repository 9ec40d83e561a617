"""Runs stages in one process against a virtual clock: repeatably, and as fast as the machine allows."""

from collections.abc import Iterable, Mapping

from workers.model.stage import Message, Role, Stage
from workers.runtime.router import WINDOW, Router, WorkerId, signed

# Tracking hears a choice before its next frame, and control sees a frame only once the others have finished with it.
_ORDER = sorted(Role, key=lambda role: role is not Role.TARGETING)


class Lockstep:
    """Stages take no time here unless they are slowed, so a request is answered in the instant at which it was made.

    A bare role stands for that of a camera with no name.
    """

    def __init__(self, stages: Mapping[Role, Stage] | Mapping[WorkerId, Stage]) -> None:
        named = [(_worker(name), stage) for name, stage in stages.items()]
        self._stages = dict(sorted(named, key=lambda entry: _ORDER.index(entry[0].role)))
        self._router = Router(self._stages)
        self._inboxes: dict[WorkerId, list[Message]] = {worker: [] for worker in self._stages}
        self._stalled: set[WorkerId] = set()
        self._takes_s: dict[WorkerId, float] = {}
        self._busy: dict[WorkerId, tuple[float, list[Message]]] = {}  # until when, and what it will then say

    def stage(self, name: Role | WorkerId) -> Stage:
        return self._stages[_worker(name)]

    def swap(self, name: Role | WorkerId, stage: Stage) -> Stage:
        """Put another stage in its place, unknown to any of them. Returns the old one."""
        old, self._stages[_worker(name)] = self.stage(name), stage
        return old

    def slow(self, name: Role | WorkerId, takes_s: float) -> None:
        """From now on, each step of it that says something takes this long."""
        self._takes_s[_worker(name)] = takes_s

    def stall(self, name: Role | WorkerId) -> None:
        """Until it is restarted, it takes no step, and what is sent to it is lost."""
        self._stalled.add(_worker(name))

    def restart(self, name: Role | WorkerId, stage: Stage) -> None:
        """As the supervisor does: the old stage is dropped unclosed, and the new one starts from what was retained."""
        worker = _worker(name)
        self._stages[worker], self._inboxes[worker] = stage, self._router.retained_for(worker)
        self._stalled.discard(worker)
        self._busy.pop(worker, None)

    def advance(self, now_s: float, messages: Iterable[Message] = ()) -> list[Message]:
        """Deliver `messages`, step every stage, and go on until all are quiet. Returns all that was said."""
        said: list[Message] = []
        due = set(self._stages)

        def post(sender: WorkerId, outbox: Iterable[Message]) -> None:
            for message in outbox:
                said.append(message := signed(message, sender))
                for worker in self._router.route(message, sender):
                    if worker not in self._stalled:
                        self._inboxes[worker].append(message)
                        due.add(worker)

        for worker in [worker for worker, (until_s, _) in self._busy.items() if until_s <= now_s]:
            post(worker, self._busy.pop(worker)[1])
        post(WINDOW, messages)
        while due:
            due.remove(worker := next(worker for worker in self._stages if worker in due))
            if worker in self._stalled or worker in self._busy:
                continue
            inbox, self._inboxes[worker] = self._inboxes[worker], []
            outbox = self._stages[worker].step(now_s, inbox)
            if outbox and worker in self._takes_s:
                self._busy[worker] = now_s + self._takes_s[worker], outbox
            else:
                post(worker, outbox)
        return said

    def close(self) -> None:
        for stage in self._stages.values():
            stage.close()


def _worker(name: Role | WorkerId) -> WorkerId:
    return WorkerId("", name) if isinstance(name, Role) else name
