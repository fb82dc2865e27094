"""Reads the data back from the pixels of each plot."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

pytestmark = pytest.mark.science

BLUE, RED = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)
AXES = {"x_label": "Time", "y_label": "Signal"}


def picture(tools, name, **arguments):
    result = tools.call(name, **arguments)
    assert not result["isError"], result
    image = Image.open(io.BytesIO(base64.b64decode(result["content"][1]["data"])))
    return np.asarray(image.convert("RGB"), int)[::-1]


def marks(pixels, ink=BLUE):
    """Left, right, bottom and top of each patch of ink, from left to right."""
    patches, _ = ndimage.label(np.abs(pixels - ink).max(2) < 70, np.ones((3, 3)))
    boxes = [(x.start, x.stop, y.start, y.stop) for y, x in ndimage.find_objects(patches)]
    return np.array(sorted(boxes), float)


def centres(pixels, ink=BLUE):
    return marks(pixels, ink).reshape(-1, 2, 2).mean(2)


def assert_to_scale(pixels, values):
    slope, offset = np.polyfit(values, pixels, 1)
    assert slope * np.ptp(values) > 100
    assert pixels == pytest.approx(slope * np.asarray(values) + offset, abs=2)


def test_points_stand_where_their_values_say(tools):
    x, y = np.arange(9.0) ** 1.5 * 1e-19, 10 ** np.random.default_rng(1).uniform(-3, 3, 9)
    data = {"x": list(x), "y": list(y), "style": "points", **AXES}
    for logarithmic, heights in (("none", y), ("y", np.log10(y))):
        found = centres(picture(tools, "plot_xy", logarithmic=logarithmic, **data))
        assert_to_scale(found[:, 0], x)
        assert_to_scale(found[:, 1], heights)
    assert "cannot show 0" in tools.error("plot_xy", logarithmic="x", **data)
    assert "y has 1 items, but x has 9" in tools.error("plot_xy", **data | {"y": [1]})


def test_bars_sticks_and_levels_are_to_scale(tools):
    values, places = [3.0, 7.5, 1.25, 6.0], [10, 11, 15, 30]
    bars = marks(picture(tools, "plot_bars", labels=[*"abcd"], values=values, y_label="n"))
    assert_to_scale([*bars[:, 3], bars[0, 2]], [*values, 0])
    sticks = marks(picture(tools, "plot_sticks", positions=places, heights=values, x_label="m/z"))
    assert_to_scale(sticks[:, 0], places)
    assert_to_scale(sticks[:, 3], values)
    levels = centres(picture(tools, "plot_levels", energies=[*values, 6.0]))
    assert_to_scale(np.sort(levels[:, 1]), sorted([*values, 6.0]))


def test_a_heat_map_has_its_first_row_lowest(tools):
    values = np.zeros((3, 4))
    values[0, 3] = 1
    brightness = picture(tools, "plot_heatmap", values=values.tolist(), value_label="T").sum(2)
    cells = brightness[np.ix_([160, 330, 500], [180, 320, 460, 600])]
    assert (cells > cells.min()).tolist() == values.astype(bool).tolist()


def test_arrows_keep_their_directions(tools):
    field = {"x": [0, 5, 10], "y": [0, 1, 0], "u": [4, 0, 2], "v": [0, 2, 2]}
    left, right, bottom, top = marks(picture(tools, "plot_vector_field", **field)).T
    scale = (right - left)[0] / 4
    assert right - left == pytest.approx(scale * np.array(field["u"]), abs=7)
    assert top - bottom == pytest.approx(scale * np.array(field["v"]), abs=7)


def test_diagrams_keep_their_geometry(tools):
    mixtures = [[8, 1, 1], [10, 10, 80], [0.1, 0.8, 0.1]]
    a, c, b = centres(picture(tools, "plot_ternary", components=[*"ABC"], compositions=mixtures))
    assert c - a == pytest.approx((b - a)[0] * np.array([0.5, 0.75**0.5]), abs=2)
    heights = np.linspace(-0.9, 0.9, 10)
    axis = centres(picture(tools, "plot_bloch_sphere", vectors=[[0, 0, z] for z in heights]))
    assert_to_scale(np.sort(axis[:, 1]), heights)
    links = [{"from": "A", "to": "B", "value": 1}, {"from": "B", "to": "C", "value": -1}]
    nodes = {"A": [0, 0], "B": [4, 0], "C": [4, 2]}
    truss = picture(tools, "plot_structure_diagram", nodes=nodes, links=links)
    tie, strut = np.ptp(marks(truss)[:, :2]), np.ptp(marks(truss, RED)[:, 2:])
    assert tie / strut == pytest.approx(2, rel=0.04)


def test_a_reference_brings_its_unit_to_the_axis(tools):
    energy = tools.value("photon_convert", wavelength=500)["energy"]
    referred = picture(tools, "plot_levels", energies="$r1.energy", path="a.png")
    typed = picture(tools, "plot_levels", energies=[energy], unit="eV", path="b.png")
    assert (referred == typed).all()
    assert (referred != picture(tools, "plot_levels", energies=[energy], path="c.png")).any()
    assert "is in eV" in tools.error("plot_levels", energies="$r1.energy", unit="J")
