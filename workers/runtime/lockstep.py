"""Runs stages in one process against a virtual clock: repeatably, and as fast as the machine allows."""

from collections.abc import Iterable, Mapping

from workers.model.stage import Message, Role, Stage


class Lockstep:
    """Stages take no time here, so a request is answered within the instant at which it was made."""

    def __init__(self, stages: Mapping[Role, Stage]) -> None:
        self.stages = dict(stages)

    def advance(self, now_s: float, messages: Iterable[Message] = ()) -> list[Message]:
        """Deliver `messages`, step every stage, and go on until all are quiet. Returns all that was said."""
        inboxes: dict[Role, list[Message]] = {role: [] for role in self.stages}
        outbox: list[Message] = []

        def post(sender: Role | None, sent: Iterable[Message]) -> None:
            for message in sent:
                outbox.append(message)
                for role in message.TO:
                    if role is not sender and role in self.stages:
                        inboxes.setdefault(role, []).append(message)

        post(None, messages)
        while inboxes:
            # Earlier stages go first, so that control sees a frame only once tracking has finished with it.
            role = next(role for role in Role if role in inboxes)
            post(role, self.stages[role].step(now_s, inboxes.pop(role)))
        return outbox

    def close(self) -> None:
        for stage in self.stages.values():
            stage.close()
