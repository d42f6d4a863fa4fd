"""The boundaries of areas, from GeoJSON files."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from smallwood.config import Config
from smallwood.config.messages import suggestion
from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats

Rings = dict[str, list[Floats]]
"""By an area's code: the outlines of its parts and their holes, each with a row of x and y a point."""
_Ring = Annotated[list[Annotated[list[FiniteFloat], Field(min_length=2)]], Field(min_length=3)]


class _Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: list[_Ring]


class _MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: list[list[_Ring]]


class _Collection(BaseModel):
    type: Literal["GeometryCollection"]
    geometries: list["_Geometry"]


class _NoArea(BaseModel):
    type: Literal["Point", "MultiPoint", "LineString", "MultiLineString"]


_Geometry = Annotated[_Polygon | _MultiPolygon | _Collection | _NoArea, Field(discriminator="type")]


class _Feature(BaseModel):
    id: Any = None
    properties: dict[str, Any] | None = None
    geometry: _Geometry | None


class _Features(BaseModel):
    features: list[_Feature]


def read_boundaries(config: Config) -> dict[str, Rings]:
    """The areas of each variable in `maps`."""
    return {name: _read(Path(file.path), name, file.property or name) for name, file in config.maps.items()}


def _read(path: Path, variable: str, key: str) -> Rings:
    try:
        features = _Features.model_validate_json(path.read_text(encoding="utf-8-sig")).features
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as GeoJSON, which is UTF-8 text: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{path}: this is no GeoJSON FeatureCollection. In {where}: {fault['msg']}."
        ) from None
    areas: Rings = {}
    names: dict[str, None] = {}
    for feature in features:
        properties = {"id": feature.id, **(feature.properties or {})}
        names |= {name: None for name, value in properties.items() if value is not None}
        if (code := properties.get(key)) is not None and (rings := _rings(feature.geometry)):
            # Programs that export a whole number often write it as 37.0.
            text = f"{code:.15g}" if isinstance(code, float) else str(code)
            areas.setdefault(text, []).extend(rings)
    if key not in names:
        raise InputError(
            f"{path}: no feature has the property `{key}`.{suggestion(key, names)} Set"
            f" `maps.{variable}.property` to the one that holds the codes. The file has:"
            f" {', '.join(names) or 'none'}."
        )
    if not areas:
        raise InputError(f"{path}: it holds no polygons, so there are no areas to draw.")
    return areas


def _rings(geometry: _Geometry | None) -> list[Floats]:
    if isinstance(geometry, _Collection):
        return [ring for part in geometry.geometries for ring in _rings(part)]
    if geometry is None or isinstance(geometry, _NoArea):
        return []
    polygons = [geometry.coordinates] if isinstance(geometry, _Polygon) else geometry.coordinates
    return [np.array([point[:2] for point in ring]) for polygon in polygons for ring in polygon]
