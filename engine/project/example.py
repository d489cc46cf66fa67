"""A project of simulated batches, ready to replay."""

from engine.model.recipe import Recipe
from engine.progress import Progress, each, silent, within
from engine.project.models import train_version
from engine.project.project import Project
from engine.simulators.catalog import PROCESSES, simulate
from engine.simulators.disturbances import Disturbances, ProcessFault

TEST_BATCHES = 3


def create_example(process_id: str, progress: Progress = silent) -> Project:
    """An unnamed project. Its last batches are held out, and the very last has a fault, to show alarms."""
    project = Project.create_unnamed()
    try:
        _add_batches(project, process_id, within(progress, 0, 0.1))
        _train(project, process_id, within(progress, 0.1, 1))
    except BaseException:
        project.close()
        project.snapshot().path.unlink(missing_ok=True)
        raise
    return project


def _add_batches(project: Project, process_id: str, progress: Progress) -> None:
    count = PROCESSES[process_id].example_batches
    trouble = Disturbances(fault=ProcessFault(batches=[count - 1]))
    simulation = simulate(process_id, count, disturbances=trouble, progress=within(progress, 0, 0.7))
    project.add_batches(simulation.batches, within(progress, 0.7, 1))
    names = [batch.name for batch in simulation.batches]
    project.set_roles(names[:-TEST_BATCHES], "train")
    project.set_roles(names[-TEST_BATCHES:-1], "test")
    project.set_roles(names[-1:], "test", "simulated fault")


def _train(project: Project, process_id: str, progress: Progress) -> None:
    process = PROCESSES[process_id]
    quality = process.qualities[0]
    for final, share in each([True] if quality in process.harvest_only else [False, True], progress):
        train_version(project, Recipe(quality, final=final), share)
