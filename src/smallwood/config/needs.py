"""Which input columns a config uses, and as what. This is all that validation and linkage know of it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from smallwood.config.round import Config


@dataclass(frozen=True)
class Needs:
    """The frame, register and derived columns that a round uses."""

    domain_variables: list[str]
    """Those that name strata and domains."""
    codes: list[str]
    """These, the clusters and the groups of disclosure control."""
    covariates: list[str]
    """With the size measures and the calibration variables."""
    sizes: list[str]

    @classmethod
    def of(cls, config: Config) -> "Needs":
        variables = config.domain_and_stratum_variables()
        sizes = [target.size for target in config.targets.values() if target.size]
        covariates = [name for target in config.targets.values() for name in target.covariates]
        covariates += config.design.calibration.columns if config.design.calibration else []
        return cls(
            domain_variables=variables,
            codes=list(dict.fromkeys([*variables, *config.design.cluster, *config.publish.code_columns()])),
            covariates=list(dict.fromkeys([*covariates, *sizes])),
            sizes=list(dict.fromkeys(sizes)),
        )


def input_settings(config: Config) -> dict[str, Any]:
    """The settings that the results of validation and linkage depend on, as JSON and without folders."""
    sections = {"frame", "survey", "registers", "codes", "classifications", "identities", "breakdowns"}
    targets = {
        name: [target.covariates, target.size, config.model_domain(name)]
        for name, target in config.targets.items()
    }
    return {
        **_without_folders(config.model_dump(mode="json", include=sections)),
        "strata": config.design.strata,
        "cluster": config.design.cluster,
        "targets": targets,
        "needs": asdict(Needs.of(config)),
    }


def _without_folders(settings: Any) -> Any:
    if not isinstance(settings, dict):
        return settings
    if "sheet" in settings and isinstance(settings.get("path"), str):
        return {key: _without_folders(value) for key, value in settings.items()} | {
            "path": Path(settings["path"]).name
        }
    return {key: _without_folders(value) for key, value in settings.items()}
