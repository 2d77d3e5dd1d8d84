"""Repeat groups whose copies were given different labels or patterns. A copy that lacks one conflicts with none."""

from sqlalchemy import case, func, select

from biteai.services.store.tables import predictions
from biteai.shared.schemas.models import GATE_CLASSES

NOT_SKIN = GATE_CLASSES[0]
_copy = predictions.alias("copy")
# What is not skin has no pattern, and so conflicts with any.
_pattern = case((_copy.c.label == NOT_SKIN, NOT_SKIN), else_=_copy.c.pattern)
_DIFFER = (func.count(_copy.c.label.distinct()) > 1) | (func.count(_pattern.distinct()) > 1)

# For a page of rows, and for the whole table.
IN_CONFLICT = select(_DIFFER).where(_copy.c.photo_group == predictions.c.photo_group).scalar_subquery()
CONFLICTING_GROUPS = (
    select(_copy.c.photo_group).where(_copy.c.state == "approved").group_by(_copy.c.photo_group).having(_DIFFER)
)
