import subprocess
import sys
from pathlib import Path

from engine.project.project import Project
from tests.project.content import actions, content
from tests.project.killed import STEPS


def state(snapshot):
    return content(snapshot), [action for action in actions(snapshot) if action != "Save as"]


def test_a_killed_process_leaves_every_finished_change_and_no_half_one(project, tmp_path):
    expected = [state(project.snapshot())]
    for step in STEPS:
        step(project, lambda *_: None)
        expected.append(state(project.snapshot()))
    deaths = tmp_path / "deaths"
    subprocess.run(
        [sys.executable, "-m", "tests.project.killed", deaths], check=True, cwd=Path(__file__).parents[2]
    )

    reached, in_mid_write = set(), 0
    for folder in filter(Path.is_dir, deaths.iterdir()):
        finished = len(list(folder.glob("finished *")))
        in_mid_write += any(folder.glob("*-journal"))
        named = folder / "named.brothcast"
        survivor = Project.open(named if named.exists() else folder / "first.brothcast")
        assert state(survivor.snapshot()) in expected[finished : finished + 2], folder.name
        survivor.set_site("Still works", b"")
        survivor.close()
        reached.add(finished)
    if sys.platform == "linux":
        assert reached == set(range(len(STEPS) + 1))
        assert in_mid_write >= 10
