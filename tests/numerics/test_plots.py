from math import inf

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import numerics as nm
from numerics import plots

MODEL = nm.Model(nm.PowerLaw(2, 1.5, 40), 16, 16)
X = np.logspace(0, 4, 5)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_loss_draws_each_ensemble_in_order_of_time():
    curve = nm.solve(MODEL, nm.GradientFlow(), [100, 0, 1, inf])
    ax = plots.loss(curve, ensemble=[1, inf], label="flow")
    np.testing.assert_array_equal(ax.lines[1].get_xydata().T, [[1, 100], curve.test(inf)[[2, 0]]])
    assert legend(ax) == ["flow, $E = 1$", r"flow, $E = \infty$"]
    assert [line.get_color() for line in ax.lines] == list(plots.PALETTE[:2])


@pytest.mark.parametrize(
    ("dynamics", "unit"), [(nm.GradientFlow(), "time"), (nm.SGD(0.1, 4), "step"), (nm.ContinuumSGD(0.5), "epochs")]
)
def test_time_axis_is_in_the_unit_of_the_dynamics(dynamics, unit):
    assert plots.loss(nm.solve(MODEL, dynamics, [1, 2]), which="minibatch").get_xlabel().startswith(unit)


def test_continuum_sgd_counts_epochs_even_where_it_is_gradient_flow():
    curve = nm.solve(nm.Model(MODEL.spectrum, 64, inf), nm.ContinuumSGD(0.5), [1, 2])
    assert plots.loss(curve).get_xlabel().startswith("epochs")


def test_runs_get_a_band_of_two_standard_errors():
    runs = nm.simulate(MODEL, nm.SGD(0.1, 4), [1, 8], trials=20, seed=0)
    _, (ax,) = plots.panels()
    assert plots.loss(runs, which="train", ax=ax) is ax
    top = ax.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((runs.train() + 2 * runs.stderr.train()).max())


@pytest.mark.parametrize(("limit", "end"), [(inf, -1), (0, 0)])
def test_a_slope_guide_has_its_slope_and_meets_the_limiting_point(limit, end):
    ax = plots.scaling(X, X**-2, prediction=X**-2, slopes={"stated": -1.5}, limit=limit)
    x, y = ax.lines[-1].get_data()
    np.testing.assert_allclose(y, X[end] ** -2 * (x / X[end]) ** -1.5)
    assert legend(ax) == ["derived", "stated"]


def test_a_settled_slope_is_drawn_flat():
    ax = plots.local_slope(X, X**-2, slopes={"derived": -2})
    np.testing.assert_allclose(ax.lines[0].get_ydata(), -2)
    assert 0.05 <= np.ptp(ax.get_ylim()) < 0.1


def test_frontier_shows_the_plans_and_the_floor():
    plan = nm.plan(MODEL.spectrum, nm.SGD(0.1, 4), data=16, widths=16, weight_decays=0)
    ax = plots.frontier(plan)
    assert ax.lines[0].get_ydata().tolist() == [point.loss for point in plan.frontier]
    assert ax.lines[1].get_ydata()[0] == plan.floor


@pytest.mark.parametrize(("suffix", "magic"), [(".pdf", b"%PDF"), (".svg", b"<?xml"), (".PNG", b"\x89PNG")])
def test_saving_is_reproducible_and_leaves_the_style_alone(tmp_path, suffix, magic):
    paths, style = [tmp_path / name / f"figure{suffix}" for name in "ab"], dict(matplotlib.rcParams)
    for path in paths:
        plots.save(plots.local_slope(X, X), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].read_bytes().startswith(magic)
    assert dict(matplotlib.rcParams) == style


def test_a_failed_save_keeps_the_old_figure(tmp_path):
    (path := tmp_path / "figure.svg").write_text("old")
    with pytest.raises(ValueError, match="nonsense"):
        plots.save(plots.local_slope(X, X, xlabel=r"$\nonsense$"), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda curve: plots.loss(curve, which="validation"), "which"),
        (lambda curve: plots.loss(curve, which="minibatch", ensemble=2), "one member"),
        (lambda curve: plots.loss(curve), "log axis"),
        (lambda curve: plots.scaling(X, -X), "positive"),
        (lambda curve: plots.save(plots.panels()[0], "figure.doc"), "format"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(nm.solve(MODEL, nm.GradientFlow(), 0))


def colors(ax):
    return [line.get_color() for line in ax.lines]


def test_an_ordered_family_darkens_in_order_and_its_train_losses_follow():
    family = {f"$N = {n}$": nm.solve(nm.Model(MODEL.spectrum, n, 16), nm.GradientFlow(), X) for n in (4, 8, 16, 32)}
    ax = plots.loss(family, which="train", ax=plots.loss(family))
    lightness = [np.dot(matplotlib.colors.to_rgb(color), [0.2, 0.7, 0.1]) for color in colors(ax)[:4]]
    assert np.all(np.diff(lightness) < 0)
    assert colors(ax)[4:] == colors(ax)[:4]
    assert [line.get_linestyle() for line in ax.lines] == ["-"] * 4 + ["--"] * 4
    assert legend(ax) == list(family)


def test_a_star_marks_the_best_stop_only_where_there_is_one():
    curve, stop = nm.solve(MODEL, nm.GradientFlow(), X), nm.best_stop(MODEL, nm.GradientFlow())
    assert plots.loss(curve, stop=stop).lines[1].get_xydata().tolist() == [[stop.at, stop.loss]]
    assert plots.loss(curve, stop=True).lines[1].get_xydata().tolist() == [
        [X[curve.test().argmin()], min(curve.test())]
    ]
    assert len(plots.loss(nm.solve(MODEL, nm.GradientFlow(), [0.1, 1]), stop=True).lines) == 1


def test_the_plan_s_figure_shows_width_and_steps():
    plan = nm.plan(MODEL.spectrum, nm.SGD(0.1, 4), data=16, widths=[8, 16], weight_decays=0, compute=[1e3, 1e5])
    drawn = {line.get_label(): list(line.get_ydata()) for line in plots.frontier(plan).figure.axes[1].lines}
    assert drawn["width $N$"] == [point.width for point in plan.frontier]
    assert drawn["steps $s$"] == [point.steps for point in plan.frontier]


@pytest.mark.parametrize("crowded", ["never", "before", "after"])
def test_a_legend_leaves_a_crowded_panel(tmp_path, crowded):
    figure, (ax,) = plots.panels()
    ax.plot([0, 1], [0, 1], label="rising")
    grid = np.reshape(np.meshgrid(*[np.linspace(0, 1, 30)] * 2), (2, -1))
    if crowded == "before":
        ax.scatter(*grid)
    plots.legend(ax)
    if crowded == "after":
        ax.plot(*grid, "o")
    plots.save(figure, tmp_path / "figure.png")
    figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert legend(ax) == ["rising"]
    assert box.overlaps(ax.bbox) == (crowded == "never")
    assert figure.bbox.contains(*box.min)


def test_theory_and_runs_of_one_setting_share_a_colour_whatever_their_labels_and_order():
    def sgd(schedule):
        return nm.SGD(schedule(0.3, 8), 4)

    _, (ax,) = plots.panels()
    for schedule in (nm.schedules.cosine, nm.schedules.linear):
        plots.loss(nm.solve(MODEL, sgd(schedule), [4, 8]), label="theory", epochs=True, ax=ax)
    for schedule in (nm.schedules.linear, nm.schedules.cosine):
        plots.loss(nm.simulate(MODEL, sgd(schedule), [4, 8], trials=2), label="runs", epochs=True, ax=ax)
    assert colors(ax) == [plots.PALETTE[index] for index in (0, 1, 1, 0)]
    assert [line.get_xdata().tolist() for line in ax.lines] == [[1, 2]] * 4
    assert ax.get_xlabel().startswith("epochs")


def test_a_loss_of_zero_gives_an_empty_panel(tmp_path):
    plots.save(
        plots.loss(nm.solve(nm.Model(nm.PowerLaw(2, 1.5, 3), 16, 16), nm.GradientFlow(), [1e8, 1e9])),
        tmp_path / "a.png",
    )
    assert (tmp_path / "a.png").exists()
