"""Random rounds and revisions, under attack by a reader of all their public files."""

import numpy as np
import pandas as pd
import pytest

from smallwood.api import estimate_linked
from smallwood.config import parse_config
from smallwood.config.period import Period
from smallwood.inputs import read_inputs
from smallwood.publish.csv_file import spreadsheet_csv
from smallwood.publish.prepare import prepare
from smallwood.stages.earlier import rounds_before
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from tests.publish.reader import Reader, public_rows, telling_differences
from tests.publish.rounds import results_from

ERROR_FOR_EACH_EURO = 0.137
PARENTS = {"A": "", "B": "", "A1": "A", "A2": "A", "A3": "A", "B1": "B", "B2": "B", "B3": "B"}
AGGREGATES = {"A-B1": ["A", "B1"], "ODD": ["A1", "A3", "B1", "B3"]}
BREAKDOWNS = [
    {"by_nace": ["nace"]},
    {"by_nace": ["nace"], "by_region": ["region"]},
    {"by_size": ["size"], "by_region": ["region"], "crossed": ["size", "region"]},
    {"by_nace": ["nace"], "crossed": ["nace", "size"]},
]
REVISIONS = ["alive", "zero", "thousands", "late", "dead", "reclassify", "merged", "correction"]


class Office:
    """Runs and releases rounds, and keeps the truth about each.

    Unless the `model` is real, a prediction never changes and every RMSE is one multiple of the predicted
    part. That is the best that a reader could hope for.
    """

    def __init__(self, folder, seed, model=False, size=90, **settings):
        self.rng = rng = np.random.default_rng(seed)
        self.folder, self.model, self.settings = folder, model, settings
        self.records, self.finished = {}, {}
        self.reader = Reader(None if model else ERROR_FOR_EACH_EURO)
        earlier = rng.lognormal(11, rng.choice([0.5, 1.2]), size).round()
        divisions = [code for code, parent in PARENTS.items() if parent]
        self.units = pd.DataFrame(
            {
                "id": [f"U{number:03}" for number in range(size)],
                "nace": rng.choice(divisions, size, p=rng.dirichlet(np.full(6, 4))),
                "region": rng.choice(["N", "S", "W"], size, p=[0.5, 0.35, 0.15]),
                "size": np.where(earlier > np.quantile(earlier, 0.7), "L", "S"),
                "earlier": earlier,
                "y": (earlier * rng.lognormal(0, 0.2, size)).round(),
            }
        ).set_index("id", drop=False)
        self.units["answered"] = rng.random(size) < np.where(self.units["size"] == "L", 0.9, 0.5)
        self.treatments = []
        tree = pd.DataFrame({"code": list(PARENTS), "parent": list(PARENTS.values()), "label": "-"})
        tree.to_csv(folder / "nace.csv", index=False)

    def release(self, breakdowns, name="2020q1", period="2020-Q1"):
        """Returns the folder of the public files, and the truth as `Reader.read` takes it."""
        config = self._config(name, period, breakdowns)
        frame = self.units.drop(columns=["y", "answered"]).reset_index(drop=True)
        survey = self.units.loc[self.units["answered"], ["id", "y"]].reset_index(drop=True)
        inputs = validate(read_inputs(config, frame, survey), config)
        linked = link(inputs, config, pd.DataFrame(self.treatments) if self.treatments else None)
        truth = self._truth().loc[linked.ids["id"]]
        if self.model:
            results = self.finished[Period.read(period)] = estimate_linked(
                linked, config, rounds_before(config, self.finished)
            )
            truth["value"] = results.data["y"].completed(results.fits["y", "final"].prediction)
        else:
            values = pd.DataFrame({"y": truth["value"].to_numpy()})
            results = results_from(linked, config, values, error_for_each_euro=ERROR_FOR_EACH_EURO)
        own = self.records.setdefault((period, name), [])
        others = [each for key, each in self.records.items() if key[0] == period and each is not own]
        before = str(Period.read(period).shifted(-1))
        bases = {"change": self.records[before, before][-1]} if (before, before) in self.records else {}
        publication, record = prepare(results, own, [record for each in others for record in each], bases)
        own.append(record)
        folder = self.folder / f"{name}.{len(own)}"
        folder.mkdir()
        (folder / "estimates.csv").write_bytes(spreadsheet_csv(publication))
        self.reader.read(folder, truth, period, dict.fromkeys(bases, before))
        return folder, truth

    def prepare_revision(self, kind):
        """Spoil one unit's data for the first release. Returns the unit, and what puts it right."""
        treated = {row[key] for row in self.treatments for key in row}
        unit, other = self.rng.choice(self.units.index[self.units["answered"]].difference(treated), 2, False)
        right = self.units.loc[unit].copy()
        if kind == "late":
            self.units.loc[unit, "answered"] = False
        self.units.loc[unit, "y"] *= {"zero": 0, "thousands": 0.001, "correction": 0.7}.get(kind, 1)
        before = [{"id": unit, "action": "dead"}] if kind == "alive" else []
        after = {
            "dead": {"action": "dead"},
            "reclassify": {"action": "reclassify", "column": "nace", "new_value": self.units["nace"][other]},
            "merged": {"action": "merged", "into": other},
        }.get(kind)
        self.treatments += before

        def revise():
            self.units.loc[unit] = right
            self.treatments = [row for row in self.treatments if row not in before]
            self.treatments += [{"id": unit, **after}] if after else []

        return unit, revise

    def _truth(self):
        units = self.units.copy()
        for row in self.treatments:
            if row["action"] == "dead":
                units.loc[row["id"], "y"] = 0
            elif row["action"] == "reclassify":
                units.loc[row["id"], "nace"] = row["new_value"]
            else:
                units.loc[row["into"], "y"] += units["y"][row["id"]]
        own = [{code, PARENTS[code]} for code in units["nace"]]
        nace = [codes | {name for name, parts in AGGREGATES.items() if codes & set(parts)} for codes in own]
        value = units["y"].where(units["answered"], units["earlier"] * 1.0625)
        codes = units[["region", "size"]].map(lambda code: {code})
        return codes.assign(nace=nace, value=value, answered=units["answered"])

    def _config(self, name, period, breakdowns):
        aggregates = {name: {"codes": codes} for name, codes in AGGREGATES.items()}
        return parse_config(
            {
                "round": name,
                "period": period,
                "targets": {"y": {"covariates": ["earlier"], "indicators": ["total", "mean"]}},
                "design": {"strata": ["size"]},
                "classifications": {"nace": {"path": self.folder / "nace.csv", "aggregates": aggregates}},
                "breakdowns": breakdowns,
                "estimators": ["final"],
                "bootstrap": {"replicates": 5},
                **self.settings,
            }
        )


def answers_given_away(folder, seed, disclosure=None, model=False):
    """A round, a revision with one or two changes, and another round on the same answers."""
    # Half of the offices publish every digit, so that rounding is no help to them.
    publish = {"disclosure": disclosure or {}, "rounding": {"y": 0.001} if seed % 2 else {}}
    office = Office(folder, seed, model, publish=publish)
    breakdowns = BREAKDOWNS[seed // 2 % 4]
    kinds = [REVISIONS[seed % 8], *office.rng.choice(REVISIONS[:4], seed // 8 % 2)]
    changes = [office.prepare_revision(kind) for kind in kinds]
    first, old = office.release(breakdowns)
    for _, revise in changes:
        revise()
    second, new = office.release(breakdowns)
    office.release(BREAKDOWNS[office.rng.integers(4)], "regional")
    found = []
    for (unit, _), kind in zip(changes, kinds, strict=True):
        versions = [
            ("2020-Q1", unit, *truth.loc[unit, ["answered", "value"]])
            for truth in (old, new)
            if unit in truth.index
        ]
        answers = [value for *_, answered, value in versions if answered and value]
        if kind in ("alive", "zero", "dead", "thousands"):
            smaller, larger = sorted(versions, key=lambda version: version[-1])
            office.reader.knows({smaller: 1, larger: -smaller[-1] / larger[-1]}, 0)
            differences = telling_differences(first, second, old, unit)
            if seed % 2:
                found += [(unit, "difference") for gap in differences if abs(gap / max(answers) - 1) < 0.1]
    return found + office.reader.found()


@pytest.mark.parametrize(
    "seed", [*range(8), 79, *(pytest.param(s, marks=pytest.mark.slow) for s in range(8, 79))]
)
def test_no_answer_can_be_worked_out(tmp_path, seed):
    assert answers_given_away(tmp_path, seed) == []


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 32, 2))]
)
def test_no_answer_can_be_worked_out_with_the_real_model(tmp_path, seed):
    assert answers_given_away(tmp_path, seed, model=True) == []


@pytest.mark.parametrize("seed", [1, 3])
def test_the_reader_finds_answers_where_nothing_is_protected(tmp_path, seed):
    assert answers_given_away(tmp_path, seed, {"enabled": False})


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))])
def test_a_change_gives_away_no_hidden_level_of_either_period(tmp_path, seed):
    office = Office(tmp_path, seed, model=True, publish={"rounding": {"y": {"total": 0.001, "change": 1e-9}}})
    breakdowns = BREAKDOWNS[2 + seed % 2]
    large = office.units.index[office.units["size"] == "L"]
    office.units.loc[large, "answered"] = True
    first_values = office.units["y"].copy()
    second_values = (first_values * office.rng.lognormal(0, 0.2, len(first_values))).round()
    # Each period has a dominant unit that the other lacks, and then one that is revised from zero.
    first_values[large[0]] *= 60
    second_values[large[-1]] *= 60
    folders = []
    for name, values, zero in [
        ("2020-Q1", first_values, large[1:2]),
        ("2020-Q2", second_values, large[2:3]),
        ("2020-Q1", first_values, []),
        ("2020-Q2", second_values, []),
    ]:
        office.units["y"] = values.mask(values.index.isin(zero), 0)
        folders.append(office.release(breakdowns, name, name)[0])
    assert office.reader.found() == []

    def domains(folder, indicator):
        rows = public_rows(folder, indicator)
        return set(
            rows[rows.columns.intersection(["nace", "size", "region"])].fillna("").agg("/".join, axis=1)
        )

    for earlier, later in (folders[:2], folders[2:]):
        # With some seeds, both periods happen to hide the same cells.
        assert seed or domains(earlier, "total") != domains(later, "total")
        assert domains(later, "change") == domains(earlier, "total") & domains(later, "total")
