"""Which input columns a config uses, and as what. This is all that validation and linkage know of it."""

from dataclasses import dataclass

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
        """Each list is in the order of the config, and has no name twice."""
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
