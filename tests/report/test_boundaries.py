"""Reading GeoJSON, and turning it into outlines."""

import json

import numpy as np
import pytest

from smallwood.config import parse_config
from smallwood.errors import InputError
from smallwood.inputs.boundaries import read_boundaries
from smallwood.page.maps import outlines, spelled_as
from smallwood.report import report_page, warnings_of
from tests.report.rounds import made_up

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


def box(x, y, width=2, height=1):
    return [np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], dtype=float)]


@pytest.mark.parametrize(
    "rings",
    [
        {"west": box(20, 59.5), "east": box(22, 59.5), "far": box(-70, 10)},
        {"west": box(178, 59.5), "east": box(-180, 59.5)},
        {"west": box(5e5, 6e6, 1000, 1000), "east": box(5e5 + 1000, 6e6, 1000, 1000)},
    ],
    ids=["degrees", "across the date line", "metres"],
)
def test_outlines_keep_shapes_true_and_fit_the_areas_in_use(rings):
    """At 60 degrees north, a degree of longitude is half as long as one of latitude."""
    shapes = outlines(rings, {"west", "east"})
    assert list(shapes["path"]) == ["M0 750l750 0 0 -750 -750 0z", "M750 750l750 0 0 -750 -750 0z"]


def test_codes_find_their_areas_unless_that_is_ambiguous():
    rings = {"0037": 1, "HARJU ": 2, "01": 3, "1": 4, "02": 5, "002": 6}
    assert list(spelled_as(rings, ["37", "Harju", "1", "2"])) == ["37", "Harju", "01", "1", "02", "002"]


def test_a_map_that_lacks_codes_needs_attention():
    page = report_page(made_up(regions=2), {}, boundaries={"region": {"R0": box(0, 0)}})
    assert any("no boundary for 1 of 2 codes, such as R1" in text for text in warnings_of(page))
