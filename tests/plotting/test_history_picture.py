import pytest
from matplotlib import pyplot
from sklearn.dummy import DummyClassifier

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.plotting import ConstraintHistoryDisplay

HISTORY = [{"train_overlap": 1 / epoch, "lambda_overlap": epoch} for epoch in (1, 2, 4)]


def legend(display):
    return [text.get_text() for text in display.axes_[0, -1].get_legend().get_texts()]


def test_stacked_layers_get_a_column_each(tree_model, named):
    display, model = ConstraintHistoryDisplay.from_estimator(tree_model), tree_model[-1]
    assert display.axes_.shape == (2, 2)
    for layer, suffix in enumerate(["", "_2"]):
        upper, lower = display.axes_[:, layer]
        for ax, prefix in [(upper, "train_"), (upper, "valid_"), (lower, "lambda_")]:
            drawn = {key: list(line.get_ydata()) for key, line in named(ax, prefix).items()}
            keys = [name + suffix for name in model.multipliers_[layer]]
            assert drawn == {key: model.history_[:, prefix + key] for key in keys}
            assert named(ax, "best")[""].get_xdata()[0] == model.best_epoch_
        assert named(upper, "tolerance")[""].get_ydata()[0] == model.tolerance
    marks = ["training", "validation", "tolerance", f"best epoch ({model.best_epoch_})"]
    assert legend(display) == [*model.multipliers_[0], *marks]


def test_the_link_constraint(link_model, named):
    display = ConstraintHistoryDisplay.from_estimator(link_model)
    line = named(display.axes_[1, 0], "lambda_")["out_degree"]
    assert list(line.get_xdata()) == [1, 2]
    assert list(line.get_ydata()) == link_model[-1].history_[:, "lambda_out_degree"]


def test_one_subplot_is_divided_and_an_array_is_used_as_it_is():
    figure, (ax, neighbour) = pyplot.subplots(1, 2)
    display = ConstraintHistoryDisplay(HISTORY).plot(ax)
    assert (display.ax_, display.figure_, legend(display)) == (ax, figure, ["overlap"])
    upper, lower = (each.get_position() for each in display.axes_[:, 0])
    assert lower.y1 < upper.y0
    assert lower.x1 == upper.x1 < neighbour.get_position().x0
    axes = pyplot.subplots(2)[1]
    assert display.plot(axes).axes_[:, 0].tolist() == axes.tolist()
    with pytest.raises(ValueError, match=r"shape \(2, 1\); got 3"):
        display.plot(pyplot.subplots(3)[1])


def test_in_a_divided_subplot_the_legend_stays_within_its_panel():
    names = ["contiguity", "overlap", "intensity", "sstk", "overlap_2"]
    epoch = {f"{kind}_{name}": 1 for kind in ("train", "valid", "lambda") for name in names}
    panel = ConstraintHistoryDisplay([epoch]).plot(pyplot.subplots()[1]).axes_[0, -1]
    panel.figure.draw_without_rendering()
    assert panel.bbox.count_contains(panel.get_legend().get_window_extent().corners()) == 4


def test_a_number_in_a_name_is_not_taken_for_a_layer():
    display = ConstraintHistoryDisplay([HISTORY[0] | {"lambda_at_most_3": 1}]).plot()
    assert (display.axes_.shape, legend(display)) == ((2, 1), ["overlap", "at_most_3"])


def test_names_are_drawn_as_typed(awkward, svg_texts):
    display = ConstraintHistoryDisplay([{f"train_{awkward}": 0, f"lambda_{awkward}": 0}]).plot()
    assert awkward in svg_texts(display.figure_)


def test_models_without_constraints_are_refused():
    with pytest.raises(ValueError, match="GCNLinkPredictor needs constraints"):
        ConstraintHistoryDisplay([{"train_loss": 1.0}]).plot()
    with pytest.raises(ValueError, match="a dict for each epoch"):
        ConstraintHistoryDisplay([]).plot()
    with pytest.raises(TypeError, match="got DummyClassifier"):
        ConstraintHistoryDisplay.from_estimator(DummyClassifier().fit([[0]], [0]))


def test_the_default_model_with_rules_and_shares(named, svg_texts):
    texts = [f"We should plant {n} trees." if n % 2 else f"It cost ${n}." for n in range(30)]
    labels = ["premise", "claim"] * 3 + [None] * 24
    rules = {r"\$\d+\.$": "premise"}
    model = TCGNNClassifier("sstk", rules=rules, class_shares={"claim": 0.2}, max_epochs=2)
    model.set_params(validation_fraction=0, random_state=0)
    model.fit(TreeGraphTransformer(encoder=None).transform(texts), labels)
    display = ConstraintHistoryDisplay.from_estimator(model)
    upper, lower = display.axes_[:, 0]
    names = ["intensity", r"rule \$\d+\.$", "share claim"]
    assert legend(display)[:4] == [*names, "tolerance of intensity"]
    assert names[1] in svg_texts(display.figure_)
    for ax, prefix in [(upper, "train_"), (lower, "lambda_")]:
        drawn = {key: list(line.get_ydata()) for key, line in named(ax, prefix).items()}
        assert drawn == {name: model.history_[:, prefix + name] for name in names}
    assert lower.get_ylim()[0] < min(model.history_[:, "lambda_share claim"]) < 0
    assert upper.get_title("left") == "Held by construction: contiguity, sstk, overlap"
    assert not any(row[f"train_{name}"] for row in model.history_ for name in display.built_in)


def test_many_long_rules_stay_apart_and_within_the_figure():
    names = ["intensity", "rule a", "rule a_2", *(f"rule {'should|' * n}" for n in range(3, 9))]
    display = ConstraintHistoryDisplay([{f"lambda_{name}": 1 for name in names}]).plot()
    display.figure_.draw_without_rendering()
    [lower] = display.axes_[1]
    assert len({(line.get_color(), line.get_marker()) for line in lower.lines}) == len(names)
    corners = display.ax_.get_legend().get_window_extent().corners()
    assert display.figure_.bbox.count_contains(corners) == 4
