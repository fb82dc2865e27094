"""Matplotlib's versions, for timing only: test_plots.py checks where ours put their ink."""

from contextlib import contextmanager

import numpy as np

from oracles import oracle

PLOT = {"path": "plot.png"}


@contextmanager
def axes_of(x_label="", y_label="", **options):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5.6), dpi=100)
    yield figure.add_subplot(xlabel=x_label, ylabel=y_label, **options)
    figure.savefig(PLOT["path"])


def timed(small, large, case):
    return oracle(lambda rng, is_large: case(rng, large if is_large else small), cases=0)


def curve(rng, size):
    x = np.linspace(0, 10, size)
    return {"x": x, "y": np.sin(x) + rng.normal(0, 0.02, size), "x_label": "t", "y_label": "s"}


@timed(50, 20000, curve)
def plot_xy(x, y, x_label, y_label):
    with axes_of(x_label, y_label) as axes:
        axes.plot(x, y)
        axes.grid()
    return PLOT


@timed(4, 64, lambda r, n: {"labels": [*map(str, range(n))], "values": r.random(n), "y_label": "p"})
def plot_bars(labels, values, y_label):
    with axes_of(y_label=y_label) as axes:
        axes.bar(labels, values)
    return PLOT


@timed(10, 5000, lambda r, n: {"positions": r.random(n), "heights": r.random(n), "x_label": "m/z"})
def plot_sticks(positions, heights, x_label):
    with axes_of(x_label, "Intensity") as axes:
        axes.vlines(positions, 0, heights)
    return PLOT


@timed(10, 300, lambda rng, n: {"values": rng.random((n, n)), "value_label": "T"})
def plot_heatmap(values, value_label):
    with axes_of("Column", "Row") as axes:
        axes.figure.colorbar(axes.imshow(values, origin="lower"), label=value_label)
    return PLOT


@timed(25, 2500, lambda rng, n: {name: rng.normal(size=n) for name in "xyuv"})
def plot_vector_field(x, y, u, v):
    with axes_of("x", "y", aspect=1) as axes:
        axes.quiver(x, y, u, v)
    return PLOT


@timed(5, 200, lambda rng, n: {"energies": rng.normal(size=n)})
def plot_levels(energies):
    with axes_of(y_label="Energy") as axes:
        axes.hlines(energies, 0, 1)
    return PLOT


@timed(2, 2000, lambda rng, n: {"vectors": rng.uniform(-0.5, 0.5, (n, 3))})
def plot_bloch_sphere(vectors):
    turn = np.linspace(0, 2 * np.pi, 120)
    with axes_of(projection="3d") as axes:
        for axis in range(3):
            axes.plot(*np.roll([0 * turn, np.cos(turn), np.sin(turn)], axis, 0))
        axes.scatter(*np.transpose(vectors))
        axes.set_axis_off()
    return PLOT


@timed(3, 2000, lambda rng, n: {"components": [*"ABC"], "compositions": rng.random((n, 3))})
def plot_ternary(components, compositions):
    corners = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    with axes_of(aspect=1) as axes:
        axes.fill(*corners.T, fill=False)
        axes.scatter(*((compositions / np.sum(compositions, 1, keepdims=True)) @ corners).T)
        for name, corner in zip(components, corners, strict=True):
            axes.annotate(name, corner)
        axes.set_axis_off()
    return PLOT


def girder(_, size):
    links = [{"from": str(i), "to": str(j)} for j in range(size) for i in range(max(j - 2, 0), j)]
    return {"nodes": {str(i): [i, i % 2] for i in range(size)}, "links": links}


@timed(5, 100, girder)
def plot_structure_diagram(nodes, links):
    from matplotlib.collections import LineCollection

    with axes_of(aspect=1) as axes:
        axes.add_collection(LineCollection([(nodes[k["from"]], nodes[k["to"]]) for k in links]))
        axes.scatter(*np.transpose(list(nodes.values())))
        for name, point in nodes.items():
            axes.annotate(name, point)
        axes.set_axis_off()
    return PLOT
