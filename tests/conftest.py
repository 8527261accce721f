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
