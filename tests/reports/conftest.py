import pytest

from tests.reports.plant import trained


@pytest.fixture(scope="session")
def model():
    return trained()


@pytest.fixture(scope="session")
def harvest_model():
    """It is the average, so it is no better than the average."""
    return trained("mean-curve", final=True)
