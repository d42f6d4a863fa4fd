"""The data structure with its concepts and code lists: written, read, and held against the data."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from pysdmx import model
from pysdmx.errors import PysdmxError
from pysdmx.io import read_sdmx, write_sdmx
from pysdmx.io.format import Format
from pysdmx.model.dataflow import DataStructureDefinition
from pysdmx.model.message import Header

from smallwood.config.messages import listing
from smallwood.config.publish import Sdmx
from smallwood.errors import InputError
from smallwood.publish.sdmx.columns import Column
from smallwood.publish.sdmx.ids import CODE

URN = "urn:sdmx:org.sdmx.infomodel"
# A real date would make two runs of the same round differ.
_PREPARED = datetime(2000, 1, 1, tzinfo=UTC)


def structure_xml(columns: list[Column], settings: Sdmx, title: str) -> str:
    """An SDMX-ML 2.1 message with the dataflow, its data structure, and their concepts and code lists."""
    owner: dict[str, Any] = {"agency": settings.agency, "version": settings.version}

    def artefact(prefix: str, name: str, *parts: str) -> dict[str, Any]:
        id_ = "_".join([prefix, re.sub("[@$]", "_", settings.dataflow), *parts])
        return {"id": id_, "name": _text(name), **owner}

    columns = sorted(filter(lambda column: column.name, columns), key=_place)
    concepts = [model.Concept(id=column.name, name=_text(column.title)) for column in columns]
    scheme = model.ConceptScheme(**artefact("CS", "Concepts"), items=concepts)
    artefacts: list[Any] = [scheme]
    components = []
    for column in columns:
        codes = None
        if column.labels:
            items = [model.Code(id=code, name=_text(label)) for code, label in column.labels.items()]
            codes = model.Codelist(**artefact("CL", column.title, column.name), items=items)
            artefacts.append(codes)
        if codes and column.parents:
            tree = _tree(column.parents, codes)
            artefacts.append(model.Hierarchy(**artefact("H", column.title, column.name), codes=tree))
        components.append(_component(column, scheme, codes))
    structure = DataStructureDefinition(**artefact("DSD", title), components=model.Components(components))
    flow = model.Dataflow(id=settings.dataflow, name=_text(title), structure=structure.short_urn, **owner)
    header = Header(id="STRUCTURE", prepared=_PREPARED, sender=settings.agency.split(".")[-1])  # type: ignore[arg-type]
    return write_sdmx([*artefacts, structure, flow], Format.STRUCTURE_SDMX_ML_2_1, header=header) or ""


def _place(column: Column) -> tuple[int, bool]:
    return list(model.Role).index(column.role), column.name == "TIME_PERIOD"


def _text(label: str) -> str:
    """XML holds no control characters."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]+", " ", label).strip() or "-"


def _component(column: Column, scheme: model.ConceptScheme, codes: model.Codelist | None) -> model.Component:
    kind = model.DataType.DOUBLE if column.values.dtype == float else model.DataType.STRING
    return model.Component(
        id=column.name,
        required=column.role == model.Role.DIMENSION or column.name in ("OBS_STATUS", "CONF_STATUS"),
        role=column.role,
        concept=model.ItemReference("Concept", str(scheme.agency), scheme.id, scheme.version, column.name),
        local_dtype=None if codes else model.DataType.PERIOD if column.name == "TIME_PERIOD" else kind,
        local_codes=codes,
        attachment_level="O" if column.role == model.Role.ATTRIBUTE else None,
    )


def _tree(parents: dict[str, str], codes: model.Codelist) -> list[model.HierarchicalCode]:
    parts = defaultdict(list)
    for code, parent in parents.items():
        parts[parent if parent in parents and parent != code else ""].append(code)

    def below(parent: str) -> list[model.HierarchicalCode]:
        urn = f"{URN}.codelist.Code={codes.agency}:{codes.id}({codes.version})"
        return [
            model.HierarchicalCode(code, codes=below(code), urn=f"{urn}.{code}") for code in parts[parent]
        ]

    return below("")


@dataclass(frozen=True)
class Structure:
    """What an SDMX-CSV file must follow."""

    kind: str
    """`dataflow` or `datastructure`."""
    id: str
    components: dict[str, model.Component]
    """The dimensions, then the measure, then the attributes."""

    @classmethod
    def read(cls, xml: str, settings: Sdmx) -> "Structure":
        """The dataflow that `settings` name, or else the message's only dataflow or data structure."""
        try:
            # Bytes, since pysdmx would take a text for a path or an address.
            message = read_sdmx(io.BytesIO(xml.encode()))
            found = message.structures or []
        except (PysdmxError, SyntaxError) as error:
            raise InputError(f"publish.sdmx: the structure is no valid SDMX-ML: {error}") from None
        structures = {it.short_urn: it for it in found if isinstance(it, DataStructureDefinition)}
        flows = [it for it in found if isinstance(it, model.Dataflow)]
        flows = [flow for flow in flows if flow.id == settings.dataflow] or flows
        if (
            len(flows) == 1
            and (urn := getattr(flows[0].structure, "short_urn", flows[0].structure)) in structures
        ):
            structures = {urn: structures[urn]}
        if len(structures) != 1:
            remedy = f" Set `dataflow` to one of {listing(flow.id for flow in flows)}." if flows[1:] else ""
            raise InputError(
                f"publish.sdmx.structure: it has {len(structures)} data structures, not one.{remedy}"
            )
        (structure,) = structures.values()
        kind, _, id_ = (flows[0] if len(flows) == 1 else structure).short_urn.partition("=")
        if settings.dataflow != Sdmx().dataflow and settings.dataflow not in [flow.id for flow in flows]:
            kind = "dataflow"
            id_ = f"{settings.agency}:{settings.dataflow}({settings.version})"
        ordered = sorted(structure.components, key=lambda it: list(model.Role).index(it.role))
        return cls(kind.lower(), id_, {component.id: component for component in ordered})

    def codes_of(self, id_: str) -> list[str] | None:
        """A component's codes, if the message has its code list."""
        codes = self.components[id_].enumeration if id_ in self.components else None
        return [code.id for code in codes] if codes else None

    def validate(self, table: pd.DataFrame) -> None:
        """Raise one error that lists all the ways in which the data depart from the structure."""
        if faults := [f"publish.sdmx: {fault}" for fault in self._faults(table)]:
            raise InputError("\n".join(faults))

    def _faults(self, table: pd.DataFrame) -> Iterator[str]:
        for id_, component in self.components.items():
            needed = component.required and component.role != model.Role.MEASURE
            if id_ not in table and (needed or component.role != model.Role.ATTRIBUTE):
                yield f"the structure needs {id_}. Give it a column under `names` or `constants`."
            elif id_ in table and needed and table[id_].hasnans:
                yield f"the structure needs {id_} in each row. Set it under `constants`."
            elif id_ in table and (wrong := self._wrong_values(component, table[id_].dropna())):
                yield f"{id_} cannot hold {listing(wrong)}. Map them under `codes`, or set `skip_unlisted`."
        key = [id_ for id_, it in self.components.items() if it.role == model.Role.DIMENSION and id_ in table]
        if len(twice := table.loc[table.duplicated(key), key]):
            yield f"several figures have the key {'.'.join(twice.iloc[0].astype('str'))}. Check `codes`."

    def _wrong_values(self, component: model.Component, values: pd.Series) -> list[str]:
        if values.dtype == float and not component.enum_ref:
            return []
        distinct = values.astype("str").unique()
        if allowed := set(self.codes_of(component.id) or []):
            return [value for value in distinct if value not in allowed]
        facets = component.facets or model.Facets()
        pattern = CODE.pattern if component.enum_ref else facets.pattern or "(?s).*"
        lengths = range(facets.min_length or 0, (facets.max_length or 10**9) + 1)
        return [value for value in distinct if not re.fullmatch(pattern, value) or len(value) not in lengths]
