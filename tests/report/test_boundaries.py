"""Reading GeoJSON, and turning it into outlines."""

import json

import pytest

from smallwood.config import parse_config
from smallwood.errors import InputError
from smallwood.inputs.boundaries import read_boundaries

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]
POLYGON = {"type": "Polygon", "coordinates": [SQUARE]}


def read(tmp_path, content, encoding="utf-8", **settings):
    path = tmp_path / "areas.geojson"
    text = content if isinstance(content, str) else json.dumps({"features": content}, ensure_ascii=False)
    path.write_text(text, encoding)
    maps = {"county": {"path": path, **settings}}
    config = parse_config({"targets": {"y": {}}, "breakdowns": {"by": ["county"]}, "maps": maps})
    return read_boundaries(config)["county"]


def test_each_kind_of_area_is_read_and_the_rest_passed_over(tmp_path):
    with_height = {"type": "MultiPolygon", "coordinates": [[[[*point, 9] for point in SQUARE]], [SQUARE]]}
    geometries = [
        ("Võru", POLYGON),
        ("Võru", {"type": "GeometryCollection", "geometries": [POLYGON]}),
        (37.0, with_height),
        ("point", {"type": "Point", "coordinates": [0, 0]}),
        ("nowhere", None),
    ]
    features = [{"id": code, "properties": None, "geometry": geometry} for code, geometry in geometries]
    areas = read(tmp_path, features, "utf-8-sig", property="id")
    assert {code: [ring.tolist() for ring in rings] for code, rings in areas.items()} == {
        "Võru": [SQUARE, SQUARE],
        "37": [SQUARE, SQUARE],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,x", "no GeoJSON FeatureCollection"),
        ('{"type": "Topology", "arcs": []}', "In features: Field required"),
        ([{"properties": {"NUTS_ID": "a"}, "geometry": POLYGON}], "maps.county.property.*has: NUTS_ID"),
        ([{"properties": {"county": "a"}, "geometry": {"type": "Point"}}], "no polygons"),
        ([{"geometry": {"type": "Polygon", "coordinates": SQUARE}}], "features.0.geometry"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_map_must_be_of_a_breakdown_variable():
    with pytest.raises(InputError, match=r"maps\.county: no breakdown"):
        parse_config({"targets": {"y": {}}, "maps": {"county": {"path": "a.geojson"}}})
