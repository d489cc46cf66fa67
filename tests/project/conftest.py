import pytest

from engine.model.recipe import Recipe
from engine.project.project import Project
from engine.training.train import train
from tests.planted import planted_batches


@pytest.fixture
def project(tmp_path):
    opened = Project.create(tmp_path / "Plant 批次 #1 50%.brothcast")
    yield opened
    opened.close()


@pytest.fixture
def reopened(project):
    """Closes the project, and gives what another window then finds in the file."""

    def reopen():
        project.close()
        again = Project.open(project.snapshot().path)
        again.close()
        return again.snapshot()

    return reopen


@pytest.fixture(scope="session")
def batches():
    return planted_batches(6, hours=20, assay_every=2)


@pytest.fixture(scope="session")
def model(batches):
    return train(Recipe("titre", "pls"), batches[:5])
