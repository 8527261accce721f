"""The catalog of a checkout, for notebooks and scripts."""

from pathlib import Path
from typing import Any

from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project
from kedro.io import CatalogProtocol
from kedro.utils import find_kedro_project

from load_archetypes.errors import InputError


def open_catalog(env: str | None = None, **parameters: Any) -> CatalogProtocol:
    """The catalog of `kedro run --env ENV`; `folder="DIR"` opens a study that the command made."""
    project = find_kedro_project(Path.cwd())
    if project is None:
        raise InputError(f"{Path.cwd()} is outside the checkout. Start from a folder inside it.")
    bootstrap_project(project)
    with KedroSession.create(project, env=env, runtime_params=parameters) as session:
        assert isinstance(session, KedroSession)
        return session.load_context().catalog
