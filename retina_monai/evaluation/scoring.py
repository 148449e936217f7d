"""Score a model on a data set, a photograph at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from retina_monai.errors import InputError
from retina_monai.evaluation.agreement import Agreement
from retina_monai.evaluation.case import Case, Source
from retina_monai.evaluation.centres import Centres
from retina_monai.evaluation.classification import Classification
from retina_monai.evaluation.detection import Detection, Matches, by_kind
from retina_monai.evaluation.gradability import Gradability
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.evaluation.overlap import Overlap, VesselOverlap
from retina_monai.evaluation.published import beside_paper
from retina_monai.evaluation.ranking import Ranking
from retina_monai.evaluation.screening import Screening
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.selection import DataSet
from retina_monai.evaluation.tables import Table
from retina_monai.inference.model import Model
from retina_monai.ranks import Ranks

#: The groups of scores that a task can ask for.
SECTIONS: dict[str, type[Section[Any]]] = {
    "ranking": Ranking,
    "masks": Overlap,
    "vessel_masks": VesselOverlap,
    "detection": Detection,
    "agreement": Agreement,
    "screening": Screening,
    "centres": Centres,
    "centre_lines": Classification,
    "gradability": Gradability,
}


@dataclass(frozen=True)
class Scores:
    """One data set's tables, the figures of each photograph, and what its curves are drawn from."""

    data: DataSet
    tables: dict[str, Table]
    photographs: list[Figures]
    histograms: dict[str, ScoreHistogram]
    matches: dict[str, list[Matches]]


def score(model: Source, data: DataSet, support: Sequence[Model], ranks: Ranks) -> Scores:
    """Score one set. The ranks share its photographs, and each gets the scores of all."""
    tally = _Tally(model, data)
    failure = None
    places = ranks.share(range(len(data.records)))
    try:
        for place in tqdm(places, data.name, leave=False, disable=None if ranks.leads else True):
            tally.add(place, Case(model, data.records[place], support))
    except InputError as error:
        failure = error  # every rank must learn of it, or the others would wait for this one
    if failure := next(filter(None, ranks.gather(failure)), None):
        raise failure
    tally, *others = ranks.gather(tally)
    for other in others:
        tally.absorb(other)
    return tally.scores()


class _Tally:
    """What the sections observed in one share of a data set, by the photograph's place in it."""

    def __init__(self, model: Source, data: DataSet) -> None:
        self.spec, self.data = model.spec, data
        kinds = [SECTIONS[name] for name in model.task.scores]
        sections = (kind(model.task, model.spec.classes, data.records) for kind in kinds)
        self.sections = {type(section): section for section in sections if section.applies}
        self.observations: dict[type, dict[int, Any]] = {kind: {} for kind in self.sections}
        self.figures: dict[int, Figures] = {}

    def add(self, place: int, case: Case) -> None:
        self.figures[place] = {"data_set": self.data.name, "name": case.record.name}
        for kind, section in self.sections.items():
            self.observations[kind][place], figures = section.observe(case)
            self.figures[place] |= figures

    @property
    def histograms(self) -> dict[str, ScoreHistogram]:
        ranking = self.sections.get(Ranking)
        return ranking.pooled if isinstance(ranking, Ranking) else {}

    def absorb(self, other: _Tally) -> None:
        self.figures |= other.figures
        for kind, observations in other.observations.items():
            self.observations[kind] |= observations
        for name, histogram in other.histograms.items():
            self.histograms[name] += histogram

    def scores(self) -> Scores:
        # In the data set's order, so that the resamples do not depend on the number of ranks.
        places = sorted(self.figures)
        observed = {kind: [of[place] for place in places] for kind, of in self.observations.items()}
        for kind, section in self.sections.items():
            for place, figures in zip(places, section.revise(observed[kind]), strict=True):
                self.figures[place] |= figures
        tables = {
            title: table
            for kind, section in self.sections.items()
            for title, table in section.tables(observed[kind]).items()
            if table
        }
        return Scores(
            self.data,
            beside_paper(tables, self.spec, self.data),
            [self.figures[place] for place in places],
            self.histograms,
            by_kind(observed.get(Detection, [])),
        )
