"""The chase as a video source, for watching in the window."""

from dataclasses import replace

from workers.model.frame import Frame
from workers.simulation.rover.arena import FPS
from workers.simulation.rover.chase import Chase


class RoverCamera:
    """The follower's view. It steers itself, so it has no head for the station to drive."""

    fps = FPS

    def __init__(self, seed: int = 0) -> None:
        self._chase = Chase("colour", seed)

    def frame(self, number: int, now_s: float) -> Frame:
        """Each call moves the robots on by one frame."""
        return replace(self._chase.step().frame, number=number, time_s=now_s)
