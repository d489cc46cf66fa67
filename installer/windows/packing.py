"""A folder as an installer."""

from pathlib import Path, PureWindowsPath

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
    scratch = folder.parent
    (scratch / "removal.nsh").write_text(removal_script(folder), encoding="utf-8")
    size_kb = sum((folder / file).stat().st_size for file in files_in(folder)) // 1024
    defines = [f"-DVERSION={__version__}", f"-DSETUP={SETUP}", f"-DSIZE_KB={size_kb}"]
    compression = f"-XSetCompressor {'zlib' if quick else '/SOLID lzma'}"
    options = ["-V2", "-WX", "-NOCD", "-INPUTCHARSET", "UTF8", compression]
    run("makensis", *options, *defines, SOURCES / "brothcast.nsi", cwd=scratch)
    return scratch / SETUP


def removal_script(folder: Path) -> str:
    """NSIS lines that delete each file by name, then each folder that is left empty: never a user's file."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)
