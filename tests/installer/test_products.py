"""The builds' decisions. The products themselves are tried by `python -m installer.wine`."""

import hashlib
import re

import pytest

from installer import building, licences, trimming
from installer.dev import ROOT, SetupError
from installer.windows.packing import removal_script


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name, encoding="utf-8")


def test_the_uninstaller_names_each_file_and_then_its_folder_even_one_that_was_shipped_empty(tmp_path):
    plant(tmp_path, "Brothcast.exe", "runtime/Lib/a $b.py")
    (tmp_path / "runtime/trimmed").mkdir()
    assert removal_script(tmp_path).splitlines() == [
        r'RMDir "$INSTDIR\runtime\trimmed"',
        r'Delete "$INSTDIR\runtime\Lib\a $$b.py"',
        r'RMDir "$INSTDIR\runtime\Lib"',
        r'RMDir "$INSTDIR\runtime"',
        r'Delete "$INSTDIR\Brothcast.exe"',
    ]


def test_every_qt_module_that_the_window_imports_is_shipped():
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "gui").rglob("*.py"))
    assert {"Widgets"} <= set(re.findall(r"PySide6\.Qt(\w+)", sources)) <= trimming.QT_MODULES


@pytest.mark.parametrize(
    ("qt", "library", "plugin"),
    [("PySide6", "Qt6{}.dll", "q{}.dll"), ("PySide6/Qt", "lib/libQt6{}.so.6", "libq{}.so")],
)
def test_trimming_keeps_what_draws_the_icons_and_drops_the_rest(tmp_path, qt, library, plugin):
    kept = [
        f"{qt}/{library.format('Svg')}",
        f"{qt}/plugins/imageformats/{plugin.format('svg')}",
        "numpy/testing/a.py",
    ]
    dropped = [
        f"{qt}/{library.format('Network')}",
        f"{qt}/plugins/tls/{plugin.format('ssl')}",
        "numpy/tests/a.py",
    ]
    plant(tmp_path, *kept, *dropped)
    trimming.trim_libraries(tmp_path)
    assert {path.as_posix() for path in building.files_in(tmp_path)} == set(kept)


def test_a_cached_folder_is_made_again_when_its_recipe_changes_or_it_was_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "BUILD", tmp_path / "build")
    recipe, made = tmp_path / "pins.txt", []

    def make(folder):
        folder.mkdir()
        made.append(recipe.read_text())
        if made[-1] == "broken":
            raise KeyboardInterrupt

    for pins in ("old", "old", "new"):
        recipe.write_text(pins)
        building.cached("base", [recipe], make)
    recipe.write_text("broken")
    with pytest.raises(KeyboardInterrupt):
        building.cached("base", [recipe], make)
    recipe.write_text("new")
    building.cached("base", [recipe], make)
    assert made == ["old", "new", "broken", "new"]


def test_checksums_are_in_the_form_that_sha256sum_reads(tmp_path):
    plant(tmp_path, "bin/a b.exe")
    building.write_checksums(tmp_path / "sums", building.files_in(tmp_path))
    assert (tmp_path / "sums").read_text() == f"{hashlib.sha256(b'bin/a b.exe').hexdigest()}  bin/a b.exe\n"


def test_a_library_with_no_licence_text_stops_the_build(tmp_path):
    with pytest.raises(SetupError, match="mystery 2"):
        licences.add(tmp_path, "mystery", "2", "MIT", {})
