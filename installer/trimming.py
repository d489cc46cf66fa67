"""Leaving out of Python and its libraries what Brothcast never loads."""

import re
from pathlib import Path

from installer.building import prune, remove

# Brothcast's own, then what pyqtgraph imports, then what Qt needs on Linux.
QT_MODULES = {
    *("Core", "Gui", "Widgets"),
    *("OpenGL", "OpenGLWidgets", "Svg", "Test"),
    *("DBus", "WaylandClient", "WlShellIntegration", "XcbQpa"),
}
QT_PLUGINS = (
    "iconengines/*",
    *(f"imageformats/*q{kind}.*" for kind in ("ico", "jpeg", "svg")),
    *(f"platforms/*q{platform}.*" for platform in ("offscreen", "wayland", "windows", "xcb")),
    *(f"platforminputcontexts/lib{method}*" for method in ("compose", "ibus")),
    "platformthemes/*",
    "wayland-decoration-client/*",
    "wayland-shell-integration/libxdg-shell.so",
)
QT_FOLDERS = ("doc", "glue", "include", "lib", "resources", "scripts", "typesystems")
QT_DATA = ("libexec", "metatypes", "qml", "translations")
UNUSED_STANDARD = ("ensurepip", "idlelib", "lib2to3", "test", "tkinter", "turtledemo", "venv", "config-*")
UNUSED_LIBRARIES = (
    "bin",
    *("auxiliary", "docs", "man", "notes", "src", "stubs"),  # strays in the wheel of clevercsv
    "*/**/tests",
    *(f"**/*.{ending}" for ending in ("a", "lib", "pxd", "pxi", "pyi", "pyx")),
    *(f"pyarrow/{name}" for name in ("include", "src", "*flight*", "*_s3*", "*azure*", "*gcs*")),
    "pyqtgraph/examples",
)


def trim_standard_library(standard: Path) -> None:
    prune(standard, [*UNUSED_STANDARD, "**/__pycache__"])


def trim_libraries(packages: Path) -> None:
    prune(packages, UNUSED_LIBRARIES)
    _trim_qt(packages / "PySide6")


def _trim_qt(pyside: Path) -> None:
    """Qt's own files are in a folder of their own on Linux, and among PySide's on Windows."""
    qt = pyside / "Qt" if (pyside / "Qt").is_dir() else pyside
    prune(pyside, [*QT_FOLDERS, "*.exe", "*pyside6qml*", "opengl32sw.dll"])
    prune(qt, QT_DATA)
    wanted = {path for pattern in QT_PLUGINS for path in (qt / "plugins").glob(pattern)}
    for path in set(qt.glob("plugins/*/*")) - wanted:
        remove(path)
    for path in [*pyside.iterdir(), *qt.glob("lib/*")]:
        module = re.match(r"(?:lib)?Qt6?(\w+)\.", path.name)
        is_tool = path.is_file() and not path.suffix
        if is_tool or (module and module[1] not in QT_MODULES):
            remove(path)
