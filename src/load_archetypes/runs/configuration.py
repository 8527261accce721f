"""Turn conf/ and the run's own settings into validated parameters."""

from functools import cached_property, reduce
from operator import getitem
from typing import Any

from kedro.config import OmegaConfigLoader
from kedro.framework.context import KedroContext
from omegaconf import OmegaConf

from load_archetypes.datasets.sources import PUBLIC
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
        return parse_parameters(self._written)

    @cached_property
    def titles(self) -> dict[str, str]:
        """What the report may call each population: never its file, which may name a person."""
        parameters, written = self.parameters, self._written
        named = written.get("population") or parameters.source in ("demo", *PUBLIC)
        other_named = written.get("transfer", {}).get("population")
        return {
            "title": parameters.population if named else "",
            "transfer_title": other_named or "",
        }

    @property
    def repeatable(self) -> dict[str, Any]:
        """The parameters that repeat the study anywhere. A name taken from a file is left out."""
        values = self.parameters.model_dump(mode="json", exclude=Parameters.OF_THE_MACHINE)
        values["population"] = self._written.get("population", "")
        values["transfer"]["population"] = self.titles["transfer_title"] or None
        return values

    @cached_property
    def _written(self) -> dict[str, Any]:
        return merged(self["parameters"], self._overrides)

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
        return dict(self.config_loader.parameters) | self.config_loader.titles
