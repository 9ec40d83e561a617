"""Between the Situation message and its record."""

from collections.abc import Callable

from workers.model.geodesy import Place
from workers.model.geometry import Bearing
from workers.model.messages.situation import Basis, CameraView, Cue, Position, SightLine, SiteObject, Situation
from workers.recording.format.records import CueRecord, ObjectRecord, PositionRecord, SituationRecord, Spot, ViewRecord


def record_of(situation: Situation, stamp: Callable[[float], int]) -> SituationRecord:
    """Crewed aircraft are kept only while they match a track: near an airport they would outweigh the video."""
    claims = {item.claim for item in situation.objects}
    cameras = tuple(
        ViewRecord(each.name, _spot(each.place), _short(each.heading_deg), round(each.fov_deg, 2), each.limits_deg)
        for each in situation.cameras
    )
    cues = tuple(
        CueRecord(cue.name, stamp(cue.time_s), _spot(cue.place), cue.error_m, cue.velocity_mps, cue.crewed)
        for cue in situation.cues
        if not cue.crewed or cue.name in claims
    )
    return SituationRecord(stamp(situation.time_s), cameras, tuple(map(_object_record, situation.objects)), cues)


def situation_of(record: SituationRecord) -> Situation:
    cameras = tuple(
        CameraView(each.name, Place(*each.place), each.heading_deg, each.fov_deg, each.limits_deg)
        for each in record.cameras
    )
    cues = tuple(
        Cue(each.name, each.name, each.at_ms / 1000, Place(*each.place), each.error_m, each.velocity_mps, each.crewed)
        for each in record.cues
    )
    names = {camera.name for camera in cameras}
    return Situation(record.t_ms / 1000, cameras, tuple(_object(each, names) for each in record.objects), cues)


def _object_record(item: SiteObject) -> ObjectRecord:
    lines = tuple(
        (line.camera, round(line.direction.pan_deg % 360, 3), round(line.direction.tilt_deg, 3)) for line in item.lines
    )
    position = None
    if at := item.position:
        errors_m = (round(each, 1) for each in (at.error_m, at.height_error_m, at.range_m, at.range_error_m))
        error_m, height_error_m, range_m, range_error_m = errors_m
        speed = _short(at.speed_mps), _short(at.speed_error_mps)
        position = PositionRecord(at.basis, _spot(at.place), error_m, height_error_m, range_m, range_error_m, *speed)
    return ObjectRecord(item.number, item.confirmed, lines, position, item.claim)


def _object(record: ObjectRecord, cameras: set[str]) -> SiteObject:
    lines = tuple(SightLine(camera, Bearing(pan, tilt)) for camera, pan, tilt in record.lines if camera in cameras)
    position = None
    if at := record.position:
        basis = Basis.CAMERAS if at.basis == Basis.CAMERAS else Basis.CUE
        measures = at.error_m, at.height_error_m, at.range_m, at.range_error_m, at.speed_mps, at.speed_error_mps
        position = Position(basis, Place(*at.place), *measures)
    return SiteObject(record.number, record.confirmed, lines, position, record.claim)


def _spot(place: Place) -> Spot:
    return round(place.latitude_deg, 7), round(place.longitude_deg, 7), round(place.height_m, 1)


def _short(value: float | None) -> float | None:
    return value and round(value, 2)
