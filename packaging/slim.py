"""Takes out of a Linux build what Evader never runs. It needs a C compiler, binutils, and Debian's liblapack3.

python packaging/slim.py dist/evader/_internal

The wheels link their libraries to much that Evader has no use for, and the loader insists on finding all of it. So each
such library gives way to a placeholder with the same names in it.
"""

import ctypes
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

NEVER_CALLED = (
    "opencv*.libs/libav[cfu]*",  # all video goes through PyAV, so OpenCV's own FFmpeg is idle
    "opencv*.libs/libswscale*",
    "opencv*.libs/libavif*",  # not among the kinds of picture that Evader takes
    "av.libs/libSvtAv1Enc*",  # encoders of formats that Evader does not write
    "av.libs/libwebp*",
    "av.libs/libvmaf*",  # filters that score video and draw text on it
    "av.libs/libharfbuzz*",
    "av.libs/libfreetype*",
    "av.libs/libasound*",  # sound and screen capture
    "av.libs/libdrm*",
    "av.libs/libxcb*",
    "pillow.libs/libxcb*",
    "pygame_ce.libs/libfluidsynth*",  # music
    "pygame_ce.libs/libxmp*",
)
NEVER_LOADED = (
    "PySide6/Qt/translations/*",
    "PySide6/Qt/plugins/platformthemes/libqgtk3.so",  # the window has its own theme; the portal gives file dialogs
    "PySide6/Qt/plugins/platforms/libq[elv]*",  # for screens with no desktop
    "PySide6/Qt/plugins/egldeviceintegrations/*",
    "PySide6/Qt/plugins/generic/*",
    "PySide6/Qt/plugins/imageformats/libqtiff.so",
    "PySide6/Qt/plugins/networkinformation/*",
    "PySide6/Qt/plugins/tls/*",
    "PySide6/QtNetwork.*",
    "PIL/_avif.*",  # Pillow only writes Matplotlib's PNG files
    "PIL/_webp.*",
    "PIL/_imagingcms.*",
    "PIL/_imagingft.*",
    "pygame/font.*",  # pygame only reads gamepads and plays tones
    "pygame/_freetype.*",
    "pygame/imageext.*",
    "apprise/i18n/*/*/*",
    "matplotlib/mpl-data/fonts/ttf/STIX*.ttf",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSerif*",
    "matplotlib/mpl-data/fonts/ttf/*Oblique*",
    "matplotlib/mpl-data/sample_data/**/*.*",
    "matplotlib/mpl-data/images/*",
    "matplotlib/mpl-data/fonts/afm/*",  # for PostScript and PDF
    "matplotlib/mpl-data/fonts/pdfcorefonts/*",
    "*.dist-info/RECORD",
)
# Qt takes sorting, case and time zones from ICU. These are its word lists, names in other languages and old encodings.
IDLE_IN_ICU = re.compile(rb"[^/]+/((brkitr|curr|lang|rbnf|region|translit|unit|zone)/.*|.*\.cnv)")


def run(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_over(library: Path, source: str, versions: str = "", links: Sequence[Path] = ()) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (code := Path(folder, "library.c")).write_text(source)
        (script := Path(folder, "versions")).write_text(versions or "{ global: *; };")
        linking = f"-Wl,-soname,{library.name},--version-script,{script},--no-as-needed"
        run("cc", "-shared", "-fPIC", "-nostdlib", "-w", "-s", linking, code, *links, "-o", library)


def hollow_out(library: Path) -> None:
    """Each function then returns zero, which is how these libraries say that they cannot do something."""
    source, versions = [], defaultdict(list)
    for line in run("nm", "--dynamic", "--defined-only", library).splitlines():
        _, kind, symbol = line.split()
        name, _, version = symbol.partition("@@")
        if kind != "A" and "@" not in name and not name.startswith("_"):
            source.append(f"long {name}() {{ return 0; }}" if kind in "TWi" else f"char {name}[256];")
            versions[version].append(f"{name};")
    script = "".join(f"{version} {{ {' '.join(names)} }};" for version, names in versions.items() if version)
    compile_over(library, "\n".join(source), script)


def use_reference_lapack(openblas: Path, folder: Path) -> None:
    """OpenCV's own OpenBLAS is four times the size, and quicker only on larger matrices than Evader gives it."""
    system = Path("/usr/lib", run("cc", "-print-multiarch").strip())
    lapack, blas = system / "lapack/liblapack.so.3", system / "blas/libblas.so.3"
    if not (lapack.exists() and blas.exists()):
        sys.exit("The build needs the reference LAPACK and BLAS: install liblapack3 and libblas3.")
    for library in lapack, blas, *re.findall(r"=> (\S+/lib(?:gfortran|quadmath)\S+)", run("ldd", lapack)):
        shutil.copy(library, folder)
    compile_over(openblas, "", links=[lapack, blas])


def trim_icu(library: Path) -> None:
    """Its one symbol is an archive: a header, a count, the offsets of each item's name and data, names, and data."""
    _, size, _, symbol = run("nm", "-D", "-S", "--defined-only", library).strip().splitlines()[-1].split()
    whole = bytes((ctypes.c_char * int(size, 16)).in_dll(ctypes.CDLL(str(library)), symbol))
    [header_size] = struct.unpack_from("H", whole)
    body = whole[header_size:]
    entries = list(struct.iter_unpack("II", body[4 : 4 + 8 * struct.unpack_from("I", body)[0]]))
    ends = [*(start for _, start in entries[1:]), len(body)]
    items = {
        body[name : body.index(0, name)]: body[start:end] for (name, start), end in zip(entries, ends, strict=True)
    }
    kept = {name: data for name, data in items.items() if not IDLE_IN_ICU.fullmatch(name)}
    names = b"".join(name + b"\0" for name in kept)
    name_at = 4 + 8 * len(kept)
    names += bytes(-(name_at + len(names)) % 16)
    data_at, table = name_at + len(names), struct.pack("I", len(kept))
    for name, data in kept.items():
        table += struct.pack("II", name_at, data_at)
        name_at, data_at = name_at + len(name) + 1, data_at + len(data)
    with tempfile.NamedTemporaryFile() as archive:
        archive.write(b"".join([whole[:header_size], table, names, *kept.values()]))
        archive.flush()
        lines = ".section .rodata", ".balign 16", f".globl {symbol}", f".type {symbol}, @object", f"{symbol}:"
        library.unlink()  # this process has it mapped
        compile_over(library, 'asm("' + "\\n".join([*lines, f'.incbin \\"{archive.name}\\"']) + '");')


def binaries(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.so*") if re.search(r"\.so[.\d]*$", path.name) and not path.is_symlink())


def needs_of(folder: Path) -> dict[Path, set[str]]:
    return {path: set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", path))) for path in binaries(folder)}


def slim(folder: Path) -> None:
    was_needed = set().union(*needs_of(folder).values())
    for pattern in NEVER_LOADED:
        for path in list(folder.glob(pattern)):
            path.unlink()
    for pattern in NEVER_CALLED:
        for path in folder.glob(pattern):
            hollow_out(path)
    for path in folder.glob("opencv*.libs/libopenblas*"):
        use_reference_lapack(path, folder)
    for path in folder.glob("PySide6/Qt/lib/libicudata.so*"):
        trim_icu(path)
    needs = needs_of(folder)
    # A library that nothing ever named is opened by hand, and stays.
    while orphans := [
        path
        for path in needs
        if path.name in was_needed - set().union(*needs.values()) and not path.name.startswith("libpython")
    ]:
        for path in orphans:
            path.unlink()
            del needs[path]
    for path in needs:
        if path.parent.suffix != ".libs":  # those were patched in a way that strip can spoil
            run("strip", "--strip-unneeded", path)
    for link in [path for path in folder.rglob("*") if path.is_symlink() and not path.exists()]:
        link.unlink()


if __name__ == "__main__":
    slim(Path(sys.argv[1]))
