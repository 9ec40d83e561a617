"""The paper's plain controller, kept as the baseline: speed in proportion to the pixel error."""

import math

from workers.control.estimation.motors import PAN, TILT, ZOOM
from workers.control.estimation.process_model import ProcessModel
from workers.control.pointing.framing import WANTED_WIDTH
from workers.model.driver import Drive
from workers.model.geometry import Box, Size

# Times the loop's whole delay. `evader evaluate pointing` tries others: more than this rings, and less trails.
BEST_GAIN = 1.45
SAMPLING_S = 0.05  # what frames and paced commands add to the delay and the lag
CENTRED = 0.1  # of the picture's width
ASTRAY = 0.15
ZOOM_PACE = 0.2  # travel a second


def paper_drive(model: ProcessModel, box: Box | None, size: Size, gain: float = BEST_GAIN) -> Drive:
    """Centre the box; zoom in while it is centred, and out when it strays or is lost."""
    speed_tables, calibration = model.camera.speed_tables, model.camera.calibration

    def step(axis: int, rate: float) -> int:
        return speed_tables[axis].nearest(speed_tables[axis].nominal, rate)

    if box is None:
        return Drive(zoom=step(ZOOM, -ZOOM_PACE))
    right, up = (box.centre[0] - size[0] / 2) / size[0], (size[1] / 2 - box.centre[1]) / size[0]
    per_width_dps = model.pose_at(model.time_s).fov_deg * gain / (calibration.delay_s + calibration.lag_s + SAMPLING_S)
    off, width = math.hypot(right, up), box.length / size[0]
    zoom = -1 if off > ASTRAY or width > 1.15 * WANTED_WIDTH else int(off < CENTRED and width < WANTED_WIDTH)
    return Drive(step(PAN, right * per_width_dps), step(TILT, up * per_width_dps), step(ZOOM, zoom * ZOOM_PACE))
