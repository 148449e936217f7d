"""Photograph, truth and several models' masks side by side: the paper's Figure 8."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from retina_monai.datasets import Record
from retina_monai.evaluation.case import Case, supporting_models
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.report.overlay import draw_overlay
from retina_monai.tasks import categories

PANEL_SIDE = 1200


def panels(record: Record, models: Sequence[Model]) -> list[np.ndarray]:
    """The field bare, with its labels, and with the masks of each model. All share classes."""
    task = models[0].task
    support = supporting_models(task) if task.needs else []
    cases = [Case(model, record, support) for model in models]
    field, truth = cases[0].field, task.compose(cases[0].truth)
    predicted = [case.label_map for case in cases]

    left, top, right, bottom = field.box
    box = np.s_[top:bottom, left:right]
    pixels = read_photograph(record.image).pixels[box]
    return [
        draw_overlay(pixels, vessels=labels[box], longest_side=PANEL_SIDE)
        if task.name == "vessels"
        else draw_overlay(pixels, lesions=labels[box], longest_side=PANEL_SIDE)
        for labels in (np.zeros_like(truth), truth, *predicted)
    ]


def plot_predictions(records: Sequence[Record], models: Sequence[Model]) -> Figure:
    """A row for each photograph."""
    titles = ["Photograph", "Truth"]
    titles += [model.folder.resolve().name + " (demo)" * model.spec.demo for model in models]
    size = (4 * len(titles), 3.6 * len(records) + 0.6)
    figure = Figure(figsize=size, dpi=200, layout="constrained")
    rows = figure.subplots(len(records), len(titles), squeeze=False)
    for row, record in zip(rows, records, strict=True):
        row[0].set_ylabel(record.name, parse_math=False)
        for axes, picture in zip(row, panels(record, models), strict=True):
            axes.imshow(picture)
            axes.set(xticks=[], yticks=[])
    for axes, title in zip(rows[0], titles, strict=True):
        axes.set_title(title, parse_math=False)
    key = [
        Patch(
            facecolor=tuple(np.divide(categories()[name].colour, 255)),
            edgecolor="black",
            label=name,
        )
        for name in models[0].spec.classes
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    return figure
