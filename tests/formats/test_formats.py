"""Files saved by every released format still open, and still predict what they did."""

import json
import shutil

import numpy as np
import pytest

from engine.batch import Assay, Batch, Readings
from engine.importing import profile
from engine.model import file
from engine.project import database
from engine.project.project import Project
from tests.formats.make import HERE, PROFILE, predicted


def released(module):
    return pytest.mark.parametrize("number", range(1, module.FORMAT + 1))


def expected_of(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def assert_as_expected(found, expected):
    assert len(expected["value"]) > 20
    for name, column in expected.items():
        # Processors and libraries differ in the last bits.
        np.testing.assert_allclose(found[name], column, rtol=1e-9, atol=1e-9, err_msg=name)


@released(file)
def test_a_released_model_file_predicts_what_it_did(number):
    path = HERE / f"model-{number}.bcmodel"
    kept = expected_of(path)["batch"]
    readings = Readings(tuple(kept["names"]), *(np.array(kept[name]) for name in ("age", "signal", "value")))
    batch = Batch("P6", readings, tuple(Assay("titre", *assay) for assay in kept["assays"]))
    assert_as_expected(predicted(file.load_model(path), batch), expected_of(path)["predicted"])


@released(database)
def test_a_released_project_file_holds_and_predicts_what_it_did(number, tmp_path):
    path = HERE / f"project-{number}.brothcast"
    project = Project.open(shutil.copy(path, tmp_path / path.name))
    found, live = project.snapshot(), project.live_predictions("F-7", 1)
    project.close()
    for version, expected in zip(found.versions, expected_of(path), strict=True):
        assert_as_expected(predicted(version.model, found.batch("P6")), expected)
    assert_as_expected(vars(live), expected_of(path)[0])
    assert (found.role_of("P5").reason, found.version(1).state) == ("批次 infected", "approved")
    assert (found.profiles, found.site.logo) == ({"Historian": PROFILE}, b"logo")
    assert found.acknowledgement("P6", 1, 2.5).comment == "Probe swapped"


@released(profile)
def test_a_released_import_profile_holds_what_it_did(number):
    assert profile.Profile.load(HERE / f"profile-{number}.bcimport") == PROFILE
