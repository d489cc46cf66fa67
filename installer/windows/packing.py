"""A folder as an installer."""

from collections.abc import Sequence
from pathlib import Path, PurePath, PureWindowsPath

from engine import __version__
from installer.building import HERE, NAME, files_in, run
from installer.dev import ROOT

SOURCES = HERE / "windows"
COMPILER = "x86_64-w64-mingw32-gcc"
PROGRAMS = {
    "makensis": "nsis",
    COMPILER: "gcc-mingw-w64-x86-64-win32",
    "rsvg-convert": "librsvg2-bin",
    "icotool": "icoutils",
}
ICON_SIZES = (16, 24, 32, 48, 64, 256)
SETUP, PORTABLE = f"{NAME}-windows-setup.exe", f"{NAME}-windows-portable.zip"


def draw_icon(scratch: Path) -> None:
    for size in ICON_SIZES:
        drawing = ROOT / "resources/icons/brothcast.svg"
        run("rsvg-convert", f"--width={size}", f"--output={size}.png", drawing, cwd=scratch)
    run("icotool", "--create", "--output=brothcast.ico", *(f"{size}.png" for size in ICON_SIZES), cwd=scratch)


def compile_installer(folder: Path, quick: bool) -> Path:
    """The folder is named Brothcast, and has the icon beside it."""
    scratch, files = folder.parent, files_in(folder)
    (scratch / "removal.nsh").write_text(removal_script(files), encoding="utf-8")
    size_kb = sum((folder / file).stat().st_size for file in files) // 1024
    defines = [f"-DVERSION={__version__}", f"-DSETUP={SETUP}", f"-DSIZE_KB={size_kb}"]
    compression = f"-XSetCompressor {'zlib' if quick else '/SOLID lzma'}"
    options = ["-V2", "-WX", "-NOCD", "-INPUTCHARSET", "UTF8", compression]
    run("makensis", *options, *defines, SOURCES / "brothcast.nsi", cwd=scratch)
    return scratch / SETUP


def removal_script(files: Sequence[PurePath]) -> str:
    """NSIS lines that delete each file by name, then each folder that is left empty: never a user's file."""
    folders = sorted({folder for file in files for folder in file.parents[:-1]}, reverse=True)
    lines = [f"Delete {_installed(file)}" for file in files] + [f"RMDir {_installed(f)}" for f in folders]
    return "\n".join(lines) + "\n"


def _installed(path: PurePath) -> str:
    escaped = str(PureWindowsPath(path)).replace("$", "$$")
    return f'"$INSTDIR\\{escaped}"'
