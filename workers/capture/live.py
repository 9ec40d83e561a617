"""A live source: connecting for ever, saying why there is no video, and never falling behind."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import wait

import av
from av.container import InputContainer

from workers.capture.clip import USUAL_FPS, video_of
from workers.capture.faults import LoginRefused, VideoFault, explain, no_answer, no_answer_yet, no_keyframe, not_video
from workers.capture.feeds import RETRY_S, Batch, Feed, StreamReader, paced
from workers.capture.rtp import nothing_arrives
from workers.capture.source import TIMEOUTS, Timeouts, connector, is_sdp
from workers.model.background import in_background
from workers.model.errors import login_retry_s
from workers.model.messages.video import VideoStatus
from workers.model.secret import redact

WAITED_S = 0.002  # a read that takes this long found nothing queued
BEHIND_S = 1.0
KEYFRAME_PATIENCE_S = 4.0  # some cameras send none, and refresh the picture a strip at a time

_Progress = Batch | VideoFault  # a fault here is what an attempt that still goes on is waiting for


def follow_live(source: str, numbers: Iterator[int], timeouts: Timeouts = TIMEOUTS) -> Feed:
    """Reconnects for ever, and says why each time the reason changes."""
    news = _News(f"camera {source}" if source.isdecimal() else redact(source))
    while True:
        try:
            for progress in _read_live(source, numbers, timeouts):
                yield news.of_fault(progress, True) if isinstance(progress, VideoFault) else news.pass_on(progress)
            fault = VideoFault("the stream ended")
        except Exception as error:
            fault = explain(error)
        wait_s = news.refused() if isinstance(fault, LoginRefused) else RETRY_S
        yield news.of_fault(fault)
        retry_s = time.monotonic() + wait_s
        time.sleep(RETRY_S)
        while time.monotonic() < retry_s:
            yield []
            time.sleep(RETRY_S)


class _News:
    """Says each reason once, however many attempts meet it."""

    def __init__(self, name: str) -> None:
        self._login_worked = False  # since it was last refused
        self._name = name
        self._last = "", ""
        self._awaited: set[str] = set()  # every attempt may wait for the same thing before it fails

    def refused(self) -> float:
        """How long to leave the login alone."""
        worked, self._login_worked = self._login_worked, False
        return login_retry_s(worked)

    def pass_on(self, batch: Batch) -> Batch:
        if any(isinstance(item, VideoStatus) for item in batch):
            self._login_worked, self._last, self._awaited = True, ("", ""), set()
        return batch

    def of_fault(self, fault: VideoFault, waiting: bool = False) -> Batch:
        if (fault.reason, fault.advice) == self._last or (waiting and fault.reason in self._awaited):
            return []
        if waiting:
            self._awaited.add(fault.reason)
        self._last = fault.reason, fault.advice
        text = f"No video from {self._name}: {fault.reason}."
        return [VideoStatus(time.monotonic(), False, text, False, fault.advice, waiting, certificate=fault.certificate)]


def _read_live(source: str, numbers: Iterator[int], timeouts: Timeouts) -> Iterator[_Progress]:
    so_far, silence = (nothing_arrives(), nothing_arrives()) if is_sdp(source) else (no_answer_yet(), no_answer())
    try:
        with connector(source, timeouts) as connect:
            container = yield from _connect(connect, so_far, timeouts.remark_s)
            with container:
                yield from _read(container, numbers, timeouts)
    except av.ExitError, TimeoutError:
        raise silence from None


def _connect(
    connect: Callable[[], InputContainer], so_far: VideoFault, remark_s: float
) -> Generator[_Progress, None, InputContainer]:
    """On a thread, since a slow camera takes longer than a worker may be silent."""
    attempt, started_s = in_background(connect), time.monotonic()
    try:
        while not wait([attempt], 0.1).done:
            yield so_far if time.monotonic() - started_s > remark_s else []
    except GeneratorExit:
        attempt.add_done_callback(lambda done: None if done.exception() else done.result().close())
        raise
    return attempt.result()


def _read(container: InputContainer, numbers: Iterator[int], timeouts: Timeouts) -> Iterator[_Progress]:
    if (video := video_of(container)) is None:
        raise VideoFault("it holds no video that Evader can decode", "Set the camera to H.264, H.265 or MJPEG.")
    connection, decoder = StreamReader(video, numbers), _LiveDecoder(video)
    packets: Iterable[av.Packet | None] = _packets(container, video, timeouts.read_s)
    if container.duration:  # a file on a web server
        packets = paced(filter(None, packets), float(video.average_rate or USUAL_FPS))
    started_s = asked_s = time.monotonic()
    for packet in packets:
        decoder.note_read(asked_s, time.monotonic())
        yield [] if packet is None else connection.take(packet, decoder.decode)
        if not connection.showing and asked_s - started_s > timeouts.remark_s:
            yield no_keyframe()
        asked_s = time.monotonic()
    if not connection.showing and container.format.name == "mjpeg":
        raise not_video()


def _packets(container: InputContainer, video: av.VideoStream, patience_s: float) -> Iterator[av.Packet]:
    heard_s = time.monotonic()
    while True:
        try:
            for packet in container.demux(video):
                if packet.size:
                    yield packet
                    heard_s = time.monotonic()
            return
        except BlockingIOError:  # how macOS says that the next picture is not there yet
            if time.monotonic() - heard_s > patience_s:
                raise VideoFault("it has stopped sending pictures", "Check that it is still plugged in.") from None
            time.sleep(2 * WAITED_S)


class _LiveDecoder:
    """Skips to the next keyframe when decoding cannot keep up, so that delay never builds in the socket."""

    def __init__(self, video: av.VideoStream) -> None:
        self._codec = video.codec_context
        self._caught_up_s = self._shown_s = time.monotonic()
        self._skip_until_s = 0.0

    def note_read(self, asked_s: float, now_s: float) -> None:
        if now_s - asked_s > WAITED_S:
            self._caught_up_s = now_s
        elif now_s - self._caught_up_s > BEHIND_S:
            self._skip_until_s = now_s + KEYFRAME_PATIENCE_S

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        now_s = time.monotonic()
        if now_s < self._skip_until_s:
            still_behind = now_s - self._caught_up_s > BEHIND_S
            if packet is None or not packet.is_keyframe or (still_behind and now_s - self._shown_s < RETRY_S):
                return []
            self._skip_until_s = 0.0
        self._shown_s = now_s
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            return []  # damaged, or sent before the first keyframe
