"""One detector for all of a site's cameras."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from workers.model.stage import Message, Stage


class SharedDetection:
    """Each camera's tracker waits for its answer before it asks again, so the cameras take turns at the networks."""

    def __init__(self, stages: Mapping[str, Stage]) -> None:
        self._stages = stages

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        return [
            replace(answer, camera_name=name)
            for name, stage in self._stages.items()
            for answer in stage.step(now_s, [message for message in inbox if message.camera_name == name])
        ]

    def close(self) -> None:
        for stage in self._stages.values():
            stage.close()
