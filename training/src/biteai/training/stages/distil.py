"""Teacher and student by online distillation. It sees ten times the views of their own stages, and wants a GPU."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import torch
from pydantic import JsonValue

from biteai.shared.errors import SetupError
from biteai.training.calibration.left_out import save_left_out, source_folds
from biteai.training.compression.quantize import fix_int8, simulate_int8
from biteai.training.data.dataset import FITTED_SPLITS, NOT_SKIN, Photo
from biteai.training.distillation.matching import Matcher, MatchingNet, MatchingPlan
from biteai.training.distillation.tuned_expert import ExpertPlan, fine_tune_expert
from biteai.training.engine.objective import ProjectedNet, architecture_for
from biteai.training.evaluation.observe import Observation
from biteai.training.job import Job
from biteai.training.models.attention import AttentionNet
from biteai.training.models.foundation import Backbone
from biteai.training.recipes import Recipe
from biteai.training.stages.expert import BACKBONES
from biteai.training.stages.teacher import observe_left_out, publish_network, publish_teacher

VIEWS, LEARNING_RATE = 3_000_000, 2e-3
_RECIPE = Recipe.named("shipped")


@dataclass(frozen=True)
class DistilPlan:
    teacher: MatchingPlan
    backbone: Backbone
    expert: ExpertPlan = field(default_factory=ExpertPlan)

    @classmethod
    def of(cls, views: int | None = None, backbone: str | None = None) -> Self:
        return cls(MatchingPlan(views or VIEWS, LEARNING_RATE), Backbone.named(backbone) if backbone else BACKBONES[0])

    @property
    def fold(self) -> MatchingPlan:
        return replace(self.teacher, views=self.teacher.views // 20)

    @property
    def student(self) -> MatchingPlan:
        return replace(self.teacher, views=self.teacher.views // 5, learning_rate=self.teacher.learning_rate / 2)

    @property
    def int8(self) -> MatchingPlan:
        views = self.teacher.views // 100
        return replace(self.teacher, views=views, learning_rate=2e-5, weight_decay=0, freeze_batch_norm=True)


def distil(job: Job, plan: DistilPlan) -> list[str]:
    if not job.dataset.patterns:
        raise SetupError("This needs photos with patterns. For others, run `biteai-train all`.")
    job = job.on_originals()
    folds = source_folds(job.dataset, _RECIPE.attention.teacher.folds)
    save_left_out(job.out, "teacher", [item for sources in folds for item in leave_out(job, plan, sources)])
    teacher, matcher = match_teacher(job, plan, plan.teacher)
    return publish_pair(job, plan, teacher.model, match_student(teacher, matcher, plan))


def leave_out(job: Job, plan: DistilPlan, sources: list[str]) -> list[Observation]:
    """The short run's expert does not see these sources either, or it would pass their labels on."""
    net, _ = match_teacher(job, plan, plan.fold, sources)
    return observe_left_out(job, net.model.network, _RECIPE.attention.data.input_size, _photos(job, sources), sources)


def match_teacher(
    job: Job, plan: DistilPlan, matching: MatchingPlan, without: Collection[str] = ()
) -> tuple[MatchingNet, Matcher]:
    photos, data = _photos(job, without), _RECIPE.attention.data
    expert = fine_tune_expert(job, plan.backbone, [photo for photo in photos if photo.label != NOT_SKIN], plan.expert)
    matcher = Matcher(job, expert, photos, data.input_size)
    torch.manual_seed(job.seed)
    network = AttentionNet(architecture_for(job.dataset, data), job.pretrained)
    network.pattern_evidence.fit(matcher.targets.patterns[:, 0], matcher.targets.labels[:, 0])
    net = MatchingNet(ProjectedNet(network), expert)
    matcher.fit("teacher-fold" if without else "teacher", net, matching, distil=repr(plan))
    return net, matcher


def match_student(teacher: MatchingNet, matcher: Matcher, plan: DistilPlan) -> AttentionNet:
    net = copy.deepcopy(teacher)
    network = net.model.network = net.model.network.as_student()
    matcher.fit("student", net, plan.student, distil=repr(plan))
    simulate_int8(network)
    matcher.fit("student-int8", net, plan.int8, distil=repr(plan))
    fix_int8(network)
    return network


def publish_pair(job: Job, plan: DistilPlan, teacher: ProjectedNet, student: AttentionNet) -> list[str]:
    about: dict[str, JsonValue] = {"stage": "distil", "expert": plan.backbone.name}
    version = publish_teacher(job, teacher, _RECIPE, about | {"views": plan.teacher.views}).version
    publish_network(job, "student", student, _RECIPE, about | {"views": plan.student.views, "teacher": version})
    return ["teacher", "student"]


def _photos(job: Job, without: Collection[str]) -> list[Photo]:
    return [photo for photo in job.dataset.split(*FITTED_SPLITS) if photo.source not in without]
