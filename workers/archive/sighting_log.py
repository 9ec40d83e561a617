"""One log of the sightings in a folder of sessions. It is only an index: all that it holds is read from them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from workers.archive.sessions import fingerprint, read_events, sessions_in
from workers.capture.source import is_clip
from workers.model.address import scheme_of
from workers.model.errors import BadInput, check_known
from workers.model.geometry import Bearing
from workers.model.overlay import compass_deg
from workers.recording.format.additions import LABELS, SightingLabel, append, read_labels
from workers.recording.read.log_reader import LogReader
from workers.recording.read.timeline import Sighting

FILE, VERSION = "sightings.sqlite", 1
NO_LABEL = "none"
LABEL_NAMES = ("drone", "ours", "bird", "aircraft", "other", NO_LABEL)
ORIGINS = ("camera", "practice", "file")


class LoggedSighting(NamedTuple):
    session: str  # its folder's name
    number: int
    origin: str
    site: str
    utc_s: float
    length_s: float
    bearing_deg: float | None
    elevation_deg: float | None
    bearing_from: str  # north or mount
    ending: str
    label: str
    thumbnail: str | None  # from the folder of sessions

    @property
    def name(self) -> str:
        return f"{self.session}/{self.number}"

    @property
    def direction_text(self) -> str:
        if self.bearing_deg is None or self.elevation_deg is None:
            return "direction unknown"
        origin = " from mount" if self.bearing_from == "mount" else ""
        return f"{round(self.bearing_deg) % 360:03d}°{origin}, elevation {round(self.elevation_deg):+d}°"

    @property
    def outcome_text(self) -> str:
        return (self.ending or "in view") if self.label == NO_LABEL else f"Labelled: {self.label}"


class Query(NamedTuple):
    """Days are local, and both are included."""

    origin: str = "camera"
    since: date | None = None
    until: date | None = None
    site: str | None = None
    label: str | None = None


_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS sessions (name TEXT PRIMARY KEY, fingerprint TEXT);
    CREATE TABLE IF NOT EXISTS sightings ({", ".join(LoggedSighting._fields)}, PRIMARY KEY (session, number));
    CREATE INDEX IF NOT EXISTS by_time ON sightings (origin, utc_s);
    PRAGMA user_version = {VERSION};
"""
_MATCHES = """origin = :origin AND utc_s >= :from_s AND utc_s < :to_s
    AND (:site IS NULL OR site = :site) AND (:label IS NULL OR label = :label)"""


class SightingLog:
    """Any number of threads and processes may use one at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def refresh(self, rebuild: bool = False) -> bool:
        """Read the sessions that are new or have changed, newest first. True if there were any."""
        present = {session.name: session for session in reversed(sessions_in(self.folder))}
        present = {name: session for name, session in present.items() if name.isprintable()}
        with self._opened() as database:
            known = dict(database.execute("SELECT name, fingerprint FROM sessions"))
            marks = {name: fingerprint(session) for name, session in present.items()}
            stale = [name for name in marks | known if rebuild or marks.get(name) != known.get(name)]
            for name in stale:
                rows = _read(present[name]) if name in present else []
                with database:
                    database.execute("DELETE FROM sightings WHERE session = ?", (name,))
                    database.execute("DELETE FROM sessions WHERE name = ?", (name,))
                    if name in present:
                        database.execute("INSERT INTO sessions VALUES (?, ?)", (name, marks[name]))
                    places = ", ".join("?" * len(LoggedSighting._fields))
                    database.executemany(f"INSERT INTO sightings VALUES ({places})", rows)
        return bool(stale)

    def find(self, query: Query, most: int = -1) -> list[LoggedSighting]:
        """Newest first."""
        from_s = _midnight_s(query.since) if query.since else 0
        to_s = _midnight_s(query.until + timedelta(1)) if query.until else float("inf")
        values = {"origin": query.origin, "site": query.site, "label": query.label, "from_s": from_s, "to_s": to_s}
        with self._opened() as database:
            statement = f"SELECT * FROM sightings WHERE {_MATCHES} ORDER BY utc_s DESC LIMIT :most"
            return list(map(LoggedSighting._make, database.execute(statement, values | {"most": most})))

    def sites(self) -> list[str]:
        with self._opened() as database:
            return [site for (site,) in database.execute("SELECT DISTINCT site FROM sightings ORDER BY site")]

    def locate(self, name: str) -> tuple[Path, Sighting]:
        """From SESSION/NUMBER to the session's folder, and the sighting as the session itself has it."""
        folder, _, number = name.rpartition("/")
        if folder and number.isdecimal() and (session := self.folder / folder) in sessions_in(self.folder):
            for sighting in read_events(session)[0].sightings:
                if sighting.number == int(number):
                    return session, sighting
        raise BadInput(f"There is no sighting {name} in {self.folder}. Give it as it is listed: SESSION/NUMBER.")

    def set_label(self, name: str, label: str, utc_s: float) -> None:
        check_known("label", LABEL_NAMES, label)
        session, sighting = self.locate(name)
        try:
            append(session / LABELS, SightingLabel(round(utc_s, 3), sighting.number, label))
        except OSError as error:
            raise BadInput(f"The label cannot be saved in {session}: {error.strerror}.") from None
        with self._opened() as database, database:
            where = label, session.name, sighting.number
            database.execute("UPDATE sightings SET label = ? WHERE session = ? AND number = ?", where)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A file that is damaged, or is another release's, is thrown away and made again."""
        path = self.folder / FILE
        try:
            if path.exists() and not _is_sound(path):
                path.unlink(missing_ok=True)
            with closing(sqlite3.connect(path if self.folder.is_dir() else ":memory:", timeout=20)) as database:
                database.execute("PRAGMA synchronous = NORMAL")
                if database.execute("PRAGMA user_version").fetchone() != (VERSION,):
                    database.executescript(_SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:
                path.unlink(missing_ok=True)
                raise BadInput(f"The log of sightings, {path}, was damaged. Try again: it is made anew.") from None
            raise BadInput(f"The log of sightings, {path}, cannot be used: {error}.") from None


def origin_of(source: str) -> str:
    return "practice" if scheme_of(source.strip()) == "sim" else "file" if is_clip(source) else "camera"


def weekly_totals(sightings: list[LoggedSighting]) -> dict[date, dict[str, int]]:
    """By the Monday that each week begins on, and by label."""
    weeks: dict[date, dict[str, int]] = {}
    for sighting in sightings:
        day = date.fromtimestamp(sighting.utc_s)
        totals = weeks.setdefault(day - timedelta(day.weekday()), dict.fromkeys(LABEL_NAMES, 0))
        totals[sighting.label] += 1
    return weeks


def _is_sound(path: Path) -> bool:
    with closing(sqlite3.connect(path, timeout=20)) as database:
        try:
            return database.execute("PRAGMA user_version").fetchone()[0] in (0, VERSION)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            return False


def _midnight_s(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _read(session: Path) -> list[LoggedSighting]:
    rows = []
    with suppress(BadInput, OSError):
        (timeline, journal), labels = read_events(session), read_labels(session)
        manifest, history = timeline.manifest, LogReader(journal)
        origin = origin_of(manifest.source)
        for each in timeline.sightings:
            site, logged = timeline.site(each.start_s), history.about(round(each.start_s * 1000))
            track, pose = logged.report and logged.report.find(each.track), logged.status and logged.status.pose
            way = pose.bearing_of(track.box.centre, logged.report.size) if logged.report and track and pose else None
            way = way or _seen_elsewhere(history, each, site.north_deg)
            label = labels.get(each.number, NO_LABEL)
            rows.append(
                LoggedSighting(
                    session.name,
                    each.number,
                    origin,
                    site.name,
                    round(timeline.utc_s(each.start_s), 3),
                    round(each.length_s, 3),
                    round(compass_deg(way, site.north_deg), 1) % 360 if way else None,
                    round(way.tilt_deg, 1) if way else None,
                    "mount" if site.north_deg is None else "north",
                    each.ending,
                    label if label in LABEL_NAMES else "other",
                    each.thumbnail.relative_to(session.parent).as_posix() if each.thumbnail else None,
                )
            )
    return rows


def _seen_elsewhere(history: LogReader, sighting: Sighting, north_deg: float | None) -> Bearing | None:
    """From another of the site's cameras, but in this one's angles."""
    items = (each.find(sighting.track) for each in history.situations(sighting.start_s - 1, sighting.start_s + 1))
    way = next((item.lines[0].direction for item in items if item and item.lines), None)
    return Bearing(way.pan_deg - north_deg, way.tilt_deg) if way and north_deg is not None else None
