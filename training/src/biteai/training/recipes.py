"""Named settings for every stage: ours, and each paper's own. `short` fits each into minutes on two cores."""

from dataclasses import dataclass, replace
from typing import Self

from biteai.shared.errors import SetupError
from biteai.training.engine.loop import Schedule
from biteai.training.engine.losses import ThreeLevelDistillation
from biteai.training.engine.objective import DataConfig, Objective


@dataclass(frozen=True)
class TeacherPlan:
    objective: Objective
    schedule: Schedule
    frozen_stages: int = 0
    # Above 1, that many are trained and their average is distilled into one.
    runs: int = 1
    # So many short runs each leave out some of the sources, to show calibration what photos from elsewhere are like.
    folds: int = 0
    fold_epochs: int = 8


@dataclass(frozen=True)
class StudentPlan:
    name: str
    objective: Objective
    schedule: Schedule
    distillation: ThreeLevelDistillation | None
    int8: Schedule | None = None
    # The paper's: new depthwise-separable blocks, and one int8 scale a layer. Ours is the teacher less a block.
    from_scratch: bool = False


@dataclass(frozen=True)
class AttentionPlan:
    """The teacher, and what is made from it."""

    data: DataConfig
    teacher: TeacherPlan
    students: tuple[StudentPlan, ...]
    svd: Schedule
    # The share of each layer's squared singular values that `svd` keeps.
    svd_energy: float = 0.9


@dataclass(frozen=True)
class EnsemblePlan:
    members: dict[str, Schedule]
    densenet: str
    views: int
    stack: Schedule


@dataclass(frozen=True)
class Recipe:
    name: str
    stages: tuple[str, ...]
    attention: AttentionPlan
    ensemble: EnsemblePlan

    @classmethod
    def named(cls, name: str, short: bool = False) -> Recipe:
        name += "-short" if short else ""
        if name not in RECIPES:
            raise SetupError(f"There is no recipe called {name!r}. Choose one of: {', '.join(RECIPES)}.")
        return RECIPES[name]

    def short(self, **changes: object) -> Self:
        return replace(self, name=f"{self.name}-short", **changes)  # type: ignore[arg-type]


# For a network that imitates others. They answer for any mixture of views, and the labels and soft targets only for
# photos already learned: leaning on those again would teach the photos by heart.
IMITATION = Objective(
    labels=0.1, patterns=0.5, skin=0.1, entropy=0, drift=0, mixup=0.2, expert_logits=0.2, expert_embedding=8
)
IMITATION_SCHEDULE = Schedule(22, 8e-4)
# It starts from one of them, whose early stages need no change.
IMITATION_FROZEN_STAGES = 5

_OURS = AttentionPlan(
    # Training views are crops, so a whole photo needs more pixels to show a bite at the same scale.
    DataConfig(training_size=144, input_size=160, views=15),
    TeacherPlan(Objective(mixup=0, expert_embedding=24), Schedule(45, 8e-4), frozen_stages=3, folds=3),
    (
        StudentPlan(
            "student",
            IMITATION,
            IMITATION_SCHEDULE,
            ThreeLevelDistillation(logits=8, attention=200, descriptor=8),
            Schedule(2, 3e-5, weight_decay=0, freeze_batch_norm=True),
        ),
    ),
    svd=Schedule(10, 5e-4),
)


def _biteai(teacher: Schedule, student: Schedule, int8_epochs: int, svd_epochs: int) -> AttentionPlan:
    plain = Objective(smoothing=0, entropy=0, drift=0, mixup=0)
    three_levels = ThreeLevelDistillation(logits=1, attention=50, descriptor=1, temperature=4)
    distilled = StudentPlan("student-three-level", plain, student, three_levels, from_scratch=True)
    return AttentionPlan(
        DataConfig(training_size=256, input_size=256, views=1),
        TeacherPlan(Objective(drift=0), teacher),
        (
            replace(distilled, name="student-alone", distillation=None),
            replace(distilled, name="student-logits", distillation=replace(three_levels, attention=0, descriptor=0)),
            distilled,
            replace(distilled, name="student", int8=Schedule(int8_epochs, 3e-5, 0, freeze_batch_norm=True)),
        ),
        replace(teacher, epochs=svd_epochs),
    )


def _adam(epochs: int, learning_rate: float) -> Schedule:
    return Schedule(epochs, learning_rate, weight_decay=0, anneal=False)


_END_TO_END = EnsemblePlan(
    {
        "mobilenetv2": _adam(150, 3e-7),
        "vgg16": _adam(50, 1e-5),
        "inception": _adam(50, 1e-4),
        "densenet": _adam(70, 1e-5),
    },
    densenet="densenet169.tv_in1k",
    views=16,
    # The paper states none. Longer learns the few validation photos by heart.
    stack=_adam(30, 3e-3),
)
_END_TO_END_SHORT = replace(
    _END_TO_END,
    members={
        "mobilenetv2": Schedule(10, 5e-4),
        "vgg16": Schedule(3, 7e-5),
        "inception": Schedule(4, 5e-5),
        "densenet": Schedule(20, 5e-4),
    },
    densenet="densenet121.ra_in1k",
    views=3,
)

_SHIPPED = Recipe("shipped", ("gate", "soft-targets", "teacher", "student"), _OURS, _END_TO_END)
# The paper states no number of epochs.
_BITEAI = Recipe(
    "biteai",
    ("teacher", "student", "svd"),
    _biteai(Schedule(30, 3e-4, 0.01), Schedule(60, 3e-4, 0.01), 5, 10),
    _END_TO_END,
)
_STACK = Recipe("end-to-end", ("ensemble",), _OURS, _END_TO_END)
RECIPES = {
    recipe.name: recipe
    for recipe in (
        _SHIPPED,
        _SHIPPED.short(
            stages=("gate", "teacher", "student"),
            attention=replace(_OURS, teacher=replace(_OURS.teacher, schedule=Schedule(25, 8e-4))),
        ),
        _BITEAI,
        _BITEAI.short(attention=_biteai(Schedule(4, 3e-4, 0.01), Schedule(10, 1e-3, 0.01), 1, 2)),
        _STACK,
        _STACK.short(ensemble=_END_TO_END_SHORT),
    )
}
