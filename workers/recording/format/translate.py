"""Between today's messages and the stored records. A change to a message is absorbed here, and only here."""

import math
from collections.abc import Callable

import msgspec
import numpy as np

from workers.model.driver import Drive
from workers.model.geometry import Bearing, Box, Motion, Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.detection import DetectionResult
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.secret import Secret, redact
from workers.model.site import Site
from workers.model.stage import Message
from workers.recording.format.records import Action, Detections, Pointing, Rectangle, SiteRecord, Tracked, Tracks

Stamp = Callable[[float], int]  # from the station's clock to the session's

_MODES = {mode.value: mode for mode in Mode}
_STATUSES = {status.value: status for status in TrackStatus}


def plain(value: np.generic | Secret) -> object:
    """msgspec refuses NumPy's numbers and secrets, and one that slips into a message must not end the recording."""
    return redact(value) if isinstance(value, Secret) else value.item()


def tracks_of(report: TrackingReport, stamp: Stamp) -> Tracks:
    t_ms, motion = stamp(report.time_s), report.motion
    objects = tuple(
        Tracked(
            track.number,
            _rectangle(track.box),
            track.status.value,
            track.observed,
            track.source,
            round(track.confidence, 3),
            t_ms - stamp(track.seen_s),
        )
        for track in report.tracks
        if track.box.usable
    )
    return Tracks(
        t_ms,
        report.frame,
        report.size,
        objects,
        report.followed,
        _rounded(motion.dx, motion.dy, motion.scale, motion.turn_deg, places=4) if motion else None,
        None if report.searched_s is None else stamp(report.searched_s),
        tuple((round(x), round(y)) for x, y in report.moving_points if math.isfinite(x + y)),
    )


def report_of(record: Tracks) -> TrackingReport:
    tracks = tuple(
        Track(
            item.number,
            Box(*item.box),
            _STATUSES.get(item.standing, TrackStatus.CANDIDATE),
            item.seen,
            item.source,
            item.confidence,
            (record.t_ms - item.unseen_ms) / 1000,
        )
        for item in record.objects
    )
    return TrackingReport(
        frame=record.frame,
        time_s=record.t_ms / 1000,
        size=record.size,
        tracks=tracks,
        followed=record.followed,
        motion=Motion(*record.motion) if record.motion else None,
        searched_s=_seconds(record.searched_ms),
        moving_points=record.moving_points,
    )


def pointing_of(status: ControlStatus, stamp: Stamp) -> Pointing:
    pose, target, error, drive = status.pose, status.target, status.error_deg, status.drive
    return Pointing(
        stamp(status.time_s),
        status.mode.value,
        status.frame,
        None if status.frame_time_s is None else stamp(status.frame_time_s),
        _rounded(pose.pan_deg, pose.tilt_deg, pose.fov_deg, pose.roll_deg, places=3) if pose else None,
        status.zoom and round(status.zoom, 2),
        (round(target.pan_deg, 3), round(target.tilt_deg, 3)) if target else None,
        None if status.target_seen_s is None else stamp(status.target_seen_s),
        error and (round(error[0], 3), round(error[1], 3)),
        (drive.pan, drive.tilt, drive.zoom) if drive else None,
        status.link_up,
        status.limited,
        status.manual_zoom,
        status.sun_protection,
    )


def mode_of(name: str) -> Mode | None:
    """None for a mode that a later release added."""
    return _MODES.get(name)


def status_of(record: Pointing) -> ControlStatus | None:
    if (mode := mode_of(record.mode)) is None:
        return None
    return ControlStatus(
        time_s=record.t_ms / 1000,
        mode=mode,
        frame=record.frame,
        frame_time_s=_seconds(record.frame_ms),
        pose=Pose(*record.pose) if record.pose else None,
        zoom=record.zoom,
        target=Bearing(*record.target) if record.target else None,
        target_seen_s=_seconds(record.target_seen_ms),
        error_deg=record.error_deg,
        drive=Drive(*record.drive) if record.drive else None,
        link_up=record.link_up,
        limited=record.limited,
        manual_zoom=record.manual_zoom,
        sun_protection=record.sun_protection,
    )


def detections_of(result: DetectionResult, stamp: Stamp) -> Detections:
    found = tuple(
        (_rectangle(detection.box), round(detection.drone, 3), round(detection.other, 3))
        for look in result.found or ()
        for detection in look
        if detection.box.usable
    )
    return Detections(stamp(result.time_s), result.frame, found)


def action_of(message: Message, t_ms: int) -> Action:
    details = msgspec.to_builtins(message, enc_hook=plain)
    del details["camera_name"]  # a log is of one camera
    return Action(t_ms, details.pop("type"), details)


def settings_of(site: Site, t_ms: int) -> SiteRecord:
    others = {
        name: value
        for name, value in msgspec.to_builtins(site, enc_hook=plain).items()
        if name not in SiteRecord.__struct_fields__
    }
    return SiteRecord(
        t_ms, site.name, site.north_deg, site.latitude_deg, site.longitude_deg, site.clock_checked, others
    )


def site_of(record: SiteRecord) -> Site:
    return Site(
        name=record.name,
        north_deg=record.north_deg,
        latitude_deg=record.latitude_deg,
        longitude_deg=record.longitude_deg,
        clock_checked=record.clock_checked,
    )


def _rectangle(box: Box) -> Rectangle:
    return _rounded(box.x, box.y, box.w, box.h, places=1)


def _rounded(a: float, b: float, c: float, d: float, places: int) -> tuple[float, float, float, float]:
    return round(a, places), round(b, places), round(c, places), round(d, places)


def _seconds(t_ms: int | None) -> float | None:
    return None if t_ms is None else t_ms / 1000
