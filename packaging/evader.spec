"""The folder build: uv run --group packaging pyinstaller --noconfirm packaging/evader.spec"""

import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(CONF["specpath"])
ROOT = HERE.parent
NOTICES = ROOT / "LICENSE", ROOT / "THIRD-PARTY-NOTICES.md"
APPRISE = collect_submodules("apprise")
TRAINING = ["torch", "onnx", "sympy", "cuda", "triton", "ml_dtypes", "huggingface_hub", "safetensors"]
TOOLS = ["pytest", "hypothesis", "mypy", "setuptools", "pydoc_data", "onnxruntime.quantization"]
LEFT_OUT = [*TRAINING, *TOOLS, "tkinter", "pyqtgraph.opengl", "PySide6.QtTest"]

icon = Path(CONF["workpath"], "evader.png")
reader = QImageReader(str(ROOT / "resources/icons/evader.svg"))
reader.setScaledSize(QSize(512, 512))
reader.read().save(str(icon))

analysis = Analysis(
    [str(ROOT / "evader_gui/__main__.py")],
    pathex=[str(ROOT)],
    # Drivers and emulators are imported by name.
    hiddenimports=["resources", *collect_submodules("workers"), *collect_submodules("serial.urlhandler"), *APPRISE],
    datas=[
        *collect_data_files("resources"),
        *collect_data_files("apprise", include_py_files=True),  # it finds its services by listing their files
        *copy_metadata("evader", recursive=True),  # each library's version and licence texts
        *collect_data_files("onnxruntime", includes=["LICENSE", "ThirdPartyNotices.txt"]),
    ],
    excludes=LEFT_OUT,
    hooksconfig={"matplotlib": {"backends": "Agg"}},
)
analysis.datas = [entry for entry in analysis.datas if not entry[0].endswith("direct_url.json")]  # the builder's path
# Where Python has its own copy of a system library, as of OpenSSL, its modules need that one and the rest can use it.
analysis.binaries = [
    (name, str(own) if kind == "BINARY" and (own := Path(sys.base_prefix, "lib", name)).is_file() else source, kind)
    for name, source, kind in analysis.binaries
]
modules = PYZ(analysis.pure)


def program(name, console):
    picture = None if sys.platform == "linux" else str(icon)
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=picture)


programs = [program("evader", console=True)]
if sys.platform != "linux":  # there, a program either always opens a terminal or never has one
    programs.insert(0, program("evader-window", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="evader")

beside = [*NOTICES, icon]
if sys.platform == "linux":
    subprocess.run([sys.executable, HERE / "slim.py", Path(folder.name, "_internal")], check=True)
    beside += [HERE / "evader.desktop", HERE / "evader@.service", HERE / "add-to-menu.sh"]
for path in beside:
    shutil.copy(path, folder.name)
shutil.copytree(ROOT / "docs", Path(folder.name, "docs"))

if sys.platform == "darwin":
    wishes = {
        "CFBundleExecutable": "evader-window",
        "LSBackgroundOnly": False,
        "NSCameraUsageDescription": "Evader looks for drones in the camera's video.",
        "NSLocalNetworkUsageDescription": "Evader receives video from, and steers, cameras on this network.",
    }
    BUNDLE(folder, name="Evader.app", icon=str(icon), info_plist=wishes)
