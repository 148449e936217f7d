"""The quality score against graders' judgements."""

from collections.abc import Sequence

from retina_monai.evaluation.bootstrap import estimate
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.screening import ranking_area
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table


class Gradability(Section[Figures]):
    @property
    def applies(self) -> bool:
        return True

    def observe(self, case: Case) -> tuple[Figures, Figures]:
        score = case.found[self.task.name].score
        figures = {"quality": score, "gradable": case.record.scores["gradable"]}
        return figures, figures

    def tables(self, observations: Sequence[Figures]) -> dict[str, Table]:
        pairs = [(seen["quality"], seen["gradable"]) for seen in observations]
        area = estimate(pairs, ranking_area)
        return {"gradable": {"quality": {"photographs": len(pairs), "auc_roc": area}}}
