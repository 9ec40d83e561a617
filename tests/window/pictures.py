"""Draws the manual's pictures and the README's animation from the simulator: `python -m tests.window.pictures`."""

import os
import subprocess
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from evader_gui.models.app_state import AppState
from evader_gui.models.setup.addresses import CameraChoice
from evader_gui.window import MainWindow
from tests.window.virtual import VirtualOperator, virtual_clock
from workers.config.settings import Settings
from workers.config.sites import CameraSetup
from workers.model.site import Site

IMAGES = Path(__file__).parents[2] / "docs/images"
FPS, SECONDS = 5, 9
PALETTE = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"  # which keeps the files small


def open_window(source, size=(1366, 768)):
    app, state = QApplication([]), AppState(Settings())
    app.setStyle("Fusion")
    state.open(CameraSetup(source, site=Site(name="North gate", north_deg=40.0)))
    state.settle_tripod()
    window = MainWindow(app, state)
    window.resize(*size)
    window.show()
    return VirtualOperator(window)


def encode(source, name, *options):
    command = ["ffmpeg", "-v", "error", "-y", "-framerate", str(FPS), "-i", source, *options]
    subprocess.run([*command, "-fflags", "+bitexact", IMAGES / name], check=True)


def draw(scratch):
    operator = open_window("sim://jink")
    window = operator.window

    def keep(name):
        QApplication.processEvents()
        window.grab().save(f"{scratch}/{name}")
        encode(f"{scratch}/{name}", name, "-filter_complex", PALETTE)

    operator.wait(0.2)
    window.press("camera")
    page = window.drawer.page("camera")
    page.sites.hide()
    page.list_choices([CameraChoice("Gate dome\n192.0.2.20", "onvif://192.0.2.20")])
    operator.pick_first("Cameras found")
    keep("set-up.png")
    window.drawer.open("")

    for index in range(FPS * SECONDS):
        operator.wait(1 / FPS)
        window.grab().save(f"{scratch}/{index}.png")
    encode(f"{scratch}/%d.png", "sighting.webp", "-vf", "scale=910:-2", "-c:v", "libwebp", "-q:v", "55", "-loop", "0")
    keep("station.png")

    operator.tap("A", "M", "F2")
    operator.state.review(operator.state.live.session, 7.0)
    operator.wait(0.2)
    keep("replay.png")

    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, virtual_clock():
        os.environ.update(EVADER_HOME=home, QT_QPA_PLATFORM="offscreen", SDL_AUDIODRIVER="dummy")
        draw(home)
