"""A camera's calibration, as a file."""

from pathlib import Path

from workers.config.folders import calibrations_folder, new_name, settings_path
from workers.config.store import read_toml, toml_of, write_toml
from workers.model.camera import FORMAT, CameraCalibration

CALIBRATION_FILE = toml_of("camera calibration", CameraCalibration)


def load_calibration(path: Path) -> CameraCalibration:
    return read_toml(path, FORMAT).convert(CameraCalibration)


def save_calibration(calibration: CameraCalibration, path: Path | None = None) -> Path:
    """With no `path`, under a new name in the data folder."""
    path = path or new_name(calibrations_folder(), suffix=".toml")
    write_toml(path, calibration, CALIBRATION_FILE, private=False)
    return path


def find_calibration(name: str) -> Path:
    """A relative path is looked for beside the settings, among the saved calibrations, then in the current folder."""
    paths = [folder / Path(name).expanduser() for folder in (settings_path().parent, calibrations_folder(), Path())]
    return next((path for path in paths if path.exists()), paths[0])
