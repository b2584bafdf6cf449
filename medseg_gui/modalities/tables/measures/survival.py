"""Survival in all the rows, or in the groups of a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medseg_gui.modalities.tables.automatic.follow_up import FollowUp
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.inference.independent import renumbered
from medseg_gui.modalities.tables.inference.survival import SurvivalCurve, kaplan_meier, log_rank
from medseg_gui.modalities.tables.measures.comparison import (
    Adjusted,
    as_groups,
    comparable_columns,
    hazards_before_and_after,
)


@dataclass(frozen=True, eq=False)
class Survival:
    follow_up: FollowUp
    groups: Column | None
    curves: dict[str, SurvivalCurve]
    log_rank_p: float
    """NaN without two groups and an event."""
    hazard_ratios: tuple[Adjusted, ...]
    covariates: tuple[Column, ...]
    remark: str
    """Why something that was asked for is missing."""


def survival_curves(follow_up: FollowUp, groups: Column | None) -> dict[str, SurvivalCurve]:
    members = {"All": follow_up.known}
    if groups := groups and follow_up.comparable(groups):
        members = {
            level: follow_up.known & (groups.places == place) for place, level in enumerate(groups.levels)
        }
    times, happened = follow_up.time.values, follow_up.happened
    return {
        name: kaplan_meier(times[rows], happened[rows], follow_up.patients_in(rows))
        for name, rows in members.items()
        if rows.any()
    }


def survival_by(follow_up: FollowUp, by: Column | None, covariates: Sequence[Column]) -> Survival:
    groups = as_groups(by) if by and by.ranked and by not in (follow_up.time, follow_up.event) else None
    groups, others, remark = comparable_columns(follow_up, groups, covariates) if groups else (None, (), "")
    curves = survival_curves(follow_up, groups)
    rows = follow_up.known & groups.present if groups else follow_up.known
    if groups is None or len(curves) < 2 or not np.any(follow_up.happened[rows]):
        return Survival(follow_up, groups, curves, math.nan, (), (), remark)
    times, happened = renumbered(follow_up.time.places[rows]), follow_up.happened[rows]
    p = log_rank(renumbered(groups.places[rows]), times, happened, follow_up.patients_in(rows))[0]
    ratios = hazards_before_and_after(follow_up, groups, others, rows)
    return Survival(follow_up, groups, curves, p, ratios, others, remark)
