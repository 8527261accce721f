import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of real readings and reference values, which is not part of the project."""
    folder = os.environ.get("LOAD_ARCHETYPES_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set LOAD_ARCHETYPES_TEST_DATA to the folder of real readings")
    return Path(folder)


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """One finished study of simulated readings, made by the command. Do not change it."""
    from tests.studies import make_study

    return make_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def own_study(small_study, tmp_path):
    """A copy of `small_study` that a test may change."""
    return small_study.copy(tmp_path)
