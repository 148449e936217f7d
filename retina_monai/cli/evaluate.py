"""Score weights, or other tools' predictions, on labelled photographs.

With several sources, each is also compared with the first, pair by pair.
With --repeats, measure how well the measurements repeat instead.
"""

import argparse
from pathlib import Path
from typing import Any

from retina_monai.errors import InputError
from retina_monai.evaluation.screening import SENSITIVITIES
from retina_monai.shipped import BUNDLES, SHIPPED
from retina_monai.tasks import TASKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument

    def several(name: str, **options: Any) -> None:
        option(name, nargs="+", action="extend", default=[], **options)

    option(
        "--bundle",
        choices=BUNDLES,
        help=f"the shipped weights to score (default: {SHIPPED['lesions']})",
    )
    several("--weights", type=Path, metavar="RUN_FOLDER", help="score these runs' weights instead")
    several(
        "--data",
        metavar="PATH",
        help="data sets (default: data/IDRiD, for vessels data/DRIVE, or else the demo set)",
    )
    several(
        "--predictions",
        type=Path,
        metavar="FOLDER",
        help="masks or probability maps, named after the photographs",
    )
    option("--task", choices=list(TASKS), help="of the predictions (default: what the data labels)")
    option(
        "--split",
        choices=["test", "validation", "all"],
        default="test",
        help="default: %(default)s",
    )
    several(
        "--sensitivity",
        type=float,
        metavar="S",
        help="give the cut-off of lesion_burden that finds this share of referable eyes",
    )
    option(
        "--repeats", type=Path, metavar="FOLDER", help="photographs, in a subfolder for each eye"
    )
    option("--eye", metavar="REGEX", help="or its first group says which eye a file's name is of")
    option(
        "--runtime",
        choices=["auto", "openvino", "torch"],
        default="auto",
        help="default: %(default)s",
    )
    option("-o", "--output", type=Path, metavar="DIR", help="default: new, in runs/evaluation")


def run(options: argparse.Namespace) -> None:
    if options.repeats:
        from retina_monai.evaluation.repeatability import report_repeatability

        return report_repeatability(options.repeats, options.eye, options.output, options.weights)
    from retina_monai.evaluation.run import evaluate

    if wrong := [wanted for wanted in options.sensitivity if not 0 < wanted <= 1]:
        raise InputError(f"--sensitivity must be a share such as 0.9, got {wrong[0]:g}.")
    task = TASKS.get(options.task)
    shipped = options.bundle or (None if options.predictions else (task or TASKS["lesions"]).bundle)
    scored = evaluate(
        options.weights or ([shipped] if shipped else []),
        options.data,
        options.split,
        options.output,
        options.runtime,
        options.predictions,
        task,
        options.sensitivity or SENSITIVITIES,
    )
    for folder, scores in zip(options.weights, scored, strict=False):
        if (folder / "mlflow.json").is_file():
            from retina_monai.training.tracking import log_scores

            log_scores(folder, scores)
    return None
