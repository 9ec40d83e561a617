"""What capture says."""

from msgspec import Struct

from workers.model.stage import STATUS_READERS, Message, Role


class FrameReady(Message, frozen=True):
    """A frame is in the ring. Numbers rise for the whole run, across reconnections and restarts."""

    TO = (Role.TRACKING, Role.CONTROL, Role.RECORDING, *STATUS_READERS)

    frame: int
    time_s: float  # when its packet arrived, before decoding
    width: int
    height: int
    packet: int | None = None  # the index of the VideoPacket it came from; None for a source that sends none
    file_s: float | None = None  # its time in the file that is being played


class StreamFormat(Struct, frozen=True):
    """What a muxer needs to know of the camera's packets."""

    codec: str
    extradata: bytes
    width: int
    height: int
    time_base: tuple[int, int]
    pixel_aspect: tuple[int, int] = (1, 1)


class VideoPacket(Message, frozen=True):
    """The camera's own compressed bytes, in decoding order, sent before the frames that they decode to."""

    TO = (Role.RECORDING,)

    stream: int  # changes with each connection; pts means something only within one
    index: int  # counts from 0 in each stream, so that a lost packet shows
    time_s: float
    pts: int
    data: bytes
    format: StreamFormat | None = None  # given with every keyframe, and only then


class VideoStatus(Message, frozen=True):
    """Sent when the video comes or goes, and when the reason why there is none changes."""

    TO = (Role.CONTROL, Role.RECORDING, *STATUS_READERS)
    RETAINED = True

    time_s: float
    connected: bool
    text: str = ""  # what is wrong, with no password in it
    ended: bool = False  # a file has played to its end
    advice: str = ""  # what to try
    waiting: bool = False  # this attempt to connect is still going on
    interval_s: float = 0.0  # between the frames of video that is too slow to track; otherwise 0
    certificate: str = ""  # the fingerprint of one that the operator could choose to trust

    @property
    def explanation(self) -> str:
        return f"{self.text} {self.advice}".strip()
