"""A scripted camera and station in front of the real recorder, on a virtual clock."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from workers.model.decode import to_frame
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Bearing, Box, Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket
from workers.model.site import Site
from workers.recording.stage import RecordingStage
from workers.simulation.hardware import STANDARD

SIZE = (192, 128)
BITS = 12
START_S = 5000.0
START_UTC_S = 1_800_000_000.0  # 2027-01-15 08:00:00
ENCODERS = {
    "h264": ("libx264", {"preset": "ultrafast", "tune": "zerolatency"}),
    "h264-b": ("libx264", {"preset": "veryfast", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}),
    "h264-open": ("libx264", {"preset": "veryfast", "x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
    "hevc": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none:scenecut=0:pools=none"}),
    "mjpeg": ("mjpeg", {"qmax": "4"}),
    "mpeg4": ("mpeg4", {"qmax": "4", "bf": "2", "sc_threshold": "1000000000"}),
    "mpeg2": ("mpeg2video", {"qmax": "4", "bf": "2", "sc_threshold": "1000000000"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}),
    "vp8": ("libvpx", {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}),
}


@cache
def _scenery(size):
    coarse = np.random.default_rng(1).integers(60, 200, (6, 9, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def picture(label, size=SIZE):
    """Moving scenery under a row of black and white cells that spell `label`."""
    shown = np.roll(_scenery(size), 2 * label, axis=1)
    cells = np.array([[255 * (label >> bit & 1) for bit in range(BITS)]], np.uint8)
    shown[: size[1] // 8] = cv2.resize(cells, (size[0], size[1] // 8), interpolation=cv2.INTER_NEAREST)[..., None]
    return shown


def label_of(grey):
    width = grey.shape[1]
    return sum(int(grey[4, (2 * bit + 1) * width // (2 * BITS)] > 128) << bit for bit in range(BITS))


@cache
def encoded(kind, count, first=0, size=SIZE, group=30, header=False):
    """A camera's (pts, bytes, keyframe) packets in decoding order, and their format."""
    name, options = ENCODERS[kind]
    codec = av.CodecContext.create(name, "w")
    codec.width, codec.height, codec.gop_size, codec.thread_count = *size, group, 1
    codec.pix_fmt = "yuvj420p" if kind == "mjpeg" else "yuv420p"
    codec.time_base, codec.framerate, codec.options = Fraction(1, 30), 30, dict(options)
    if header:
        codec.flags |= av.codec.context.Flags.global_header
    packets = []
    for label in range(first, first + count):
        frame = av.VideoFrame.from_ndarray(picture(label, size), "bgr24").reformat(format=codec.pix_fmt)
        frame.pts = label
        packets += codec.encode(frame)
    packets += codec.encode(None)
    described = StreamFormat(codec.codec.canonical_name, codec.extradata or b"", *size, (1, 30))
    return [(packet.pts, bytes(packet), packet.is_keyframe) for packet in packets], described


def drone(label, now_s, box=None, seen=True, number=7, status=TrackStatus.CONFIRMED):
    box = box or Box(40.0 + label % 80, 60.0, 16.0, 10.0)
    return Track(number, box, status, seen, "verify", 0.75, now_s)


def following(ready, label, mode=Mode.FOLLOWING, tracks=None, **status):
    """What tracking and control say of a frame. The box and the angles give its label away."""
    tracks = (drone(label, ready.time_s),) if tracks is None else tracks
    followed = tracks[0].number if tracks else None
    status = {"pose": Pose(label / 10, 12.0, 20.0), "zoom": 3.0, "link_up": True} | status
    target = Bearing(label / 10 + 1, 12.5) if tracks else None
    return [
        TrackingReport(ready.frame, ready.time_s, (ready.width, ready.height), tracks, followed),
        ControlStatus(ready.time_s + 0.004, mode, ready.frame, ready.time_s, target=target, **status),
    ]


class Rig:
    def __init__(
        self, folder, site=None, source="rtsp://camera.example/live", now_s=START_S, utc_s=START_UTC_S, **more
    ):
        self.folder, self.frames = folder, RecentFrames()
        self.now_s, self.utc_offset_s, self.free_bytes = now_s, utc_s - now_s, 10**11
        self.stage = RecordingStage(
            folder,
            self.frames,
            site or Site(),
            source=source,
            utc_offset_s=lambda: self.utc_offset_s,
            free=lambda _: self.free_bytes,
            **{"camera": STANDARD} | more,
        )
        self.script = lambda ready, label: []  # what else is said of each frame
        self.live = {}  # by label: the frame that the operator saw
        self.status, self.notices = None, []
        self._number = self._stream = 0
        self.send()

    @property
    def time_s(self):
        return self.now_s - START_S

    def send(self, *messages):
        for said in self.stage.step(self.now_s, messages):
            if isinstance(said, RecordingStatus):
                self.status = said
            else:
                self.notices.append(said.text)

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            self.send()

    def raw(self, labels, fps=30, size=SIZE):
        for label in labels:
            self._show(Frame.from_bgr(self._number, self.now_s, picture(label, size)), None)
            self.now_s += 1 / fps

    def stream(self, *clips, fps=30, skip=0, lose=(), stamp=lambda pts: pts):
        """One connection, which plays the clips one after the other."""
        for _ in self.streaming(*clips, fps=fps, skip=skip, lose=lose, stamp=stamp):
            pass

    def streaming(self, *clips, fps=30, skip=0, lose=(), stamp=lambda pts: pts):
        self._stream += 1
        decoder = av.CodecContext.create(clips[0][1].codec, "r")
        decoder.extradata, decoder.thread_count = clips[0][1].extradata or None, 1
        packets = [(*packet, described) for packets, described in clips for packet in packets][skip:]
        for index, (pts, data, key, described) in enumerate(packets):
            if index not in lose:
                self.send(VideoPacket(self._stream, index, self.now_s, stamp(pts), data, described if key else None))
            packet = av.Packet(len(data))
            packet.update(data)
            packet.pts = index
            self._decode(decoder, packet)
            self.now_s += 1 / fps
            yield index
        self._decode(decoder, None)

    def _decode(self, decoder, packet):
        try:
            pictures = decoder.decode(packet)
        except av.FFmpegError:
            return
        for decoded in pictures:
            self._show(to_frame(decoded, self._number, self.now_s), -1 if decoded.pts is None else decoded.pts)

    def _show(self, frame, packet):
        self._number += 1
        self.frames.put(frame)
        label, ready = label_of(frame.y), FrameReady(frame.number, frame.time_s, *frame.size, packet)
        self.live[label] = frame
        self.send(ready, *self.script(ready, label))

    def close(self):
        self.stage.close()
        return self.folder


def labels(session):
    return [label_of(frame.y) for frame in session.frames()]


def decoded(path, options=None):
    """(seconds, frame) as a plain player would show them."""
    with av.open(str(path), options=options) as container:
        return [(picture.time, to_frame(picture, 0, 0.0)) for picture in container.decode(video=0)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
