"""track.csv: a row for each frame."""

import re

from msgspec import Struct

from workers.model.geometry import Bearing
from workers.model.messages.tracking import TrackStatus
from workers.model.overlay import USUAL_DOUBT_S, Overlay, OverlayBox, compass_deg, iso_text
from workers.recording.reader import Moment

COLUMNS = (
    *("frame", "time_s", "state", "source", "x", "y", "w", "h", "confidence"),
    *("utc", "session_s", "control", "track", "position", "predicted_x", "predicted_y", "predicted_w", "predicted_h"),
    *("bearing_deg", "elevation_deg", "camera_bearing_deg", "camera_elevation_deg", "bearing_from", "zoom"),
    *("site", "note", "angles", "clock", "utc_error_s", "file_s", "width", "height"),
)
# Some locales split a line at semicolons or tabs instead, which would start a cell in the middle of this one.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


class Subject(Struct, frozen=True):
    """The object that a row describes."""

    outline: OverlayBox
    seen: bool  # in this very frame
    bearing: Bearing | None


def subject_of(moment: Moment, overlay: Overlay, track: int | None) -> Subject | None:
    """That track; with None, the followed object, else the confirmed one that has been there longest."""
    if track is None:
        confirmed = (outline for outline in overlay.outlines if outline.status is TrackStatus.CONFIRMED)
        outline = overlay.followed or min(confirmed, key=lambda o: (not o.seen, o.number), default=None)
    else:
        outline = next((outline for outline in overlay.outlines if outline.number == track), None)
    if outline is None:
        return None
    pose = moment.status.pose if moment.status else None
    if outline.followed and overlay.direction_of == "target":
        bearing = overlay.target
    else:
        bearing = pose.bearing_of(outline.box.centre, overlay.size) if pose and overlay.size else None
    return Subject(outline, outline.seen and moment.examined, bearing)


def as_text(text: str) -> str:
    """So that no spreadsheet runs it as a formula."""
    return _FORMULA.sub(r"\1'", text)


def row_of(moment: Moment, overlay: Overlay, subject: Subject | None, note: str) -> dict[str, object]:
    """All but `frame` and `time_s`. What is unknown is left empty."""
    row: dict[str, object] = {
        "state": overlay.mode,
        "session_s": f"{moment.time_s:.3f}",
        "control": overlay.control_text,
        "bearing_from": "mount" if overlay.north_deg is None else "north",
        "zoom": overlay.zoom,
        "site": as_text(overlay.site),
        "note": as_text(note),
    }
    if moment.file_s is None:
        row |= {"utc": iso_text(round(moment.utc_s, 3)), "utc_error_s": f"{USUAL_DOUBT_S + moment.doubt_s:.1f}"}
        row["clock"] = "checked" if moment.site.clock_checked else "not checked"
    else:
        row |= {"file_s": f"{moment.file_s:.3f}", "clock": "time in file"}
    if size := moment.frame.size if moment.frame else overlay.size:
        row["width"], row["height"] = size
    row |= _angles("camera_", overlay.aim, overlay)
    if subject and moment.report:
        outline, prefix = subject.outline, "" if subject.seen else "predicted_"
        row |= {"track": outline.number, "position": "seen" if subject.seen else "predicted"}
        row |= {prefix + side: getattr(outline.box, side) for side in "xywh"}
        row |= _angles("", subject.bearing, overlay)
        if subject.seen:
            track = next(track for track in moment.report.tracks if track.number == outline.number)
            row |= {"source": as_text(track.source), "confidence": track.confidence}
    return row


def _angles(prefix: str, bearing: Bearing | None, overlay: Overlay) -> dict[str, object]:
    if bearing is None:
        return {}
    places = 0 if overlay.rough else 3
    return {
        f"{prefix}bearing_deg": f"{round(compass_deg(bearing, overlay.north_deg), places) % 360:.{places}f}",
        f"{prefix}elevation_deg": f"{bearing.tilt_deg:.{places}f}",
        "angles": "rough: not calibrated" if overlay.rough else "calibrated",
    }
