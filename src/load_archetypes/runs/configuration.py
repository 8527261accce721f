"""Turn conf/ and the run's own settings into validated parameters."""

from functools import cached_property, reduce
from operator import getitem
from typing import Any

from kedro.config import OmegaConfigLoader
from kedro.framework.context import KedroContext
from omegaconf import OmegaConf

from load_archetypes.parameters import Parameters, merged, parse_parameters


class StudyConfigLoader(OmegaConfigLoader):
    """Validates all parameters at once, and lets the catalog read them as `${parameter:NAME}`."""

    def __init__(
        self,
        conf_source: str,
        env: str | None = None,
        runtime_params: dict[str, Any] | None = None,
        **options: Any,
    ):
        # Runtime values bypass OmegaConf, which would take `${x}` in a file's name for a reference.
        self._overrides = runtime_params or {}
        super().__init__(conf_source, env, {}, **options)

    @cached_property
    def parameters(self) -> Parameters:
        """Defaults, overridden by conf/base, the environment, and then the run's own values."""
        return parse_parameters(merged(self["parameters"], self._overrides))

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "catalog":
            values = self.parameters.model_dump(mode="json")
            OmegaConf.register_resolver(
                "parameter", lambda name: reduce(getitem, name.split("."), values), replace=True
            )
        return super().__getitem__(key)


class StudyContext(KedroContext):
    """Hands nodes the validated groups, so that every default is stated once, in its model."""

    @property
    def params(self) -> dict[str, Any]:
        assert isinstance(self.config_loader, StudyConfigLoader)
        return dict(self.config_loader.parameters)
