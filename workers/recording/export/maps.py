"""Where the cameras stood and the drones flew, as GeoJSON and KML."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec
import numpy as np

from workers.model.geodesy import Place, geoid_m
from workers.model.messages.situation import Position
from workers.model.overlay import iso_text
from workers.recording.read.timeline import Span
from workers.recording.reader import Session

GEOJSON, KML = "positions.geojson", "positions.kml"
EVERY_S, BROKEN_S = 0.9, 3.0
BEARING_M = 1000.0  # the length of the line that stands for a bearing with no range


class Feature(NamedTuple):
    name: str
    places: list[Place]  # one is a point, and more are a line
    properties: dict[str, object]


def write_maps(session: Session, span: Span, track: int | None, folder: Path) -> None:
    """Nothing, unless a sited camera saw a drone. With `track`, only that one."""
    if features := list(_features(session, span, track)):
        (folder / GEOJSON).write_bytes(_geojson(features))
        (folder / KML).write_bytes(_kml(features))


def _features(session: Session, span: Span, track: int | None) -> Iterator[Feature]:
    cameras: dict[str, Place] = {}
    paths: dict[int, list[list[tuple[float, Position]]]] = {}
    written_s: dict[tuple[int, bool], float] = {}
    for situation in session.history.situations(span.start_s, span.end_s):
        time_s = situation.time_s
        for item in (each for each in situation.objects if each.confirmed and track in (None, each.number)):
            cameras |= {camera.name: camera.place for camera in situation.cameras}
            if item.position:
                _extend(paths.setdefault(item.number, []), time_s, item.position)
            if time_s - written_s.get(key := (item.number, item.position is None), -math.inf) < EVERY_S:
                continue
            written_s[key], number = time_s, session.timeline.sighting_numbers(time_s).get(item.number)
            name = f"Sighting {number}" if number else f"Track {item.number}"
            facts = {
                "track": item.number,
                "sighting": number,
                "utc": iso_text(session.timeline.utc_s(time_s)),
                "claim": item.claim or None,
            }
            if item.position:
                yield Feature(name, [item.position.place], {"kind": "position", **facts, **item.position.fields})
            for line in () if item.position else item.lines:
                start, way = situation.camera(line.camera).place, line.direction
                angles = {"camera_name": line.camera, "bearing_deg": way.pan_deg, "elevation_deg": way.tilt_deg}
                end = start.moved(BEARING_M * np.array(way.vector))
                yield Feature(f"{name}, bearing only", [start, end], {"kind": "bearing", **facts, **angles})
    for number, legs in paths.items():
        for leg in (each for each in legs if len(each) > 1):
            utc = iso_text(session.timeline.utc_s(leg[0][0]))
            facts = {"kind": "path", "track": number, "utc": utc, "from": leg[0][1].basis.value}
            yield Feature(f"Path of track {number}", [position.place for _, position in leg], dict(facts))
    for name, place in cameras.items():
        yield Feature(name, [place], {"kind": "camera", "camera_name": name, "height_m": place.height_m})


def _extend(legs: list[list[tuple[float, Position]]], time_s: float, position: Position) -> None:
    """A path is not drawn across a gap, nor between what was measured and what was only claimed."""
    if not legs or time_s - legs[-1][-1][0] > BROKEN_S or legs[-1][-1][1].basis is not position.basis:
        legs.append([])
    legs[-1].append((time_s, position))


def _geojson(features: list[Feature]) -> bytes:
    """Its heights are above the ellipsoid."""

    def entry(feature: Feature) -> dict[str, object]:
        points = [_coordinates(each, geoid_m(each.latitude_deg, each.longitude_deg)) for each in feature.places]
        kind, coordinates = ("Point", points[0]) if len(points) == 1 else ("LineString", points)
        geometry = {"type": kind, "coordinates": coordinates}
        return {"type": "Feature", "geometry": geometry, "properties": {"name": feature.name} | feature.properties}

    return msgspec.json.encode({"type": "FeatureCollection", "features": list(map(entry, features))})


def _kml(features: list[Feature]) -> bytes:
    """Its heights are above sea level. Viewers show values as HTML, so no stranger's brackets are let through."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    for feature in features:
        mark = SubElement(document, "Placemark")
        SubElement(mark, "name").text = _inert(feature.name)
        if "utc" in feature.properties and feature.properties["kind"] != "path":
            SubElement(SubElement(mark, "TimeStamp"), "when").text = str(feature.properties["utc"])
        data = SubElement(mark, "ExtendedData")
        for name, value in feature.properties.items():
            if value is not None:
                SubElement(SubElement(data, "Data", name=name), "value").text = _inert(str(value))
        shape = SubElement(mark, "Point" if len(feature.places) == 1 else "LineString")
        SubElement(shape, "altitudeMode").text = "absolute"
        SubElement(shape, "coordinates").text = " ".join("{},{},{}".format(*_coordinates(at)) for at in feature.places)
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True)


def _coordinates(place: Place, higher_m: float = 0.0) -> list[float]:
    return [round(place.longitude_deg, 7), round(place.latitude_deg, 7), round(place.height_m + higher_m, 1)]


def _inert(text: str) -> str:
    return "".join(letter if letter.isprintable() and letter not in "<>" else "?" for letter in text)
