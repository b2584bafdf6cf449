"""Checks on any real table, for the tests and the benchmark. Expected values come from NumPy alone."""

import hashlib
import re

import numpy as np

from medseg_gui.core.progress import Progress
from medseg_gui.modalities.tables.pipeline import analyse
from medseg_gui.modalities.tables.readers.workbook import load
from medseg_gui.modalities.tables.report.evidence import evidence_of
from medseg_gui.modalities.tables.report.sentences import sentence_of
from medseg_gui.modalities.tables.settings import Annotations, Settings

NUMBER = r"([−\d.,e+-]*\d)"


def is_held_out(path):
    return hashlib.sha256(path.name.encode()).digest()[0] % 2 == 1


def result_of(path, **settings):
    return analyse(load(path, Progress()), Settings(**settings), Annotations(), Progress())


def told(result):
    return [(sentence_of(each), evidence_of(each.association), each.strength) for each in result.findings]


def numbers_in(finding):
    """Each number in its sentence, with what it should be and how far rounding may move it."""
    if len(finding.columns) > 2:
        return
    text, x, y = sentence_of(finding), finding.association.x, finding.association.y
    both = np.isfinite(x.values + y.values)

    def number(printed):
        return float(printed.replace(",", "").replace("−", "-"))

    def rows(column, level):
        return both & (column.values == (column.labels.index(level) if column.labels else float(level)))

    if not finding.association.follow_up:
        yield number(re.search(rf"; {NUMBER} rows\)", text)[1]), both.sum(), 0
    averages = rf"(median|mean) {NUMBER} against {NUMBER} \("
    groups = rf"where {re.escape(x.name)} is (.+) than where it is (.+): {averages}"
    if y.kind == "number" and (m := re.search(groups, text)):
        for level, printed in ((m[1], m[4]), (m[2], m[5])):
            value = getattr(np, m[3])(y.values[rows(x, level)])
            yield number(printed), value, 6e-4 * abs(value)
    shares = (
        rf"{re.escape(y.name)} is (.+) in (\d+)% of rows where {re.escape(x.name)} is (.+), against (\d+)%"
    )
    if m := re.match(shares, text):
        inside = rows(x, m[3])
        yield int(m[2]), 100 * rows(y, m[1])[inside].mean(), 0.5001
        yield int(m[4]), 100 * rows(y, m[1])[both & ~inside].mean(), 0.5001
    if y.kind == "number" and (m := re.search(rf"median {NUMBER} against {NUMBER}, from", text)):
        after = x.values >= finding.fit.best.guides[0][0, 0]
        for printed, side in ((m[1], after), (m[2], ~after)):
            yield number(printed), (value := np.median(y.values[both & side])), 6e-4 * abs(value)
    if m := re.search(rf"exponent {NUMBER}", text):
        across, up = (column.values for column in finding.columns)
        positive = (across > 0) & (up > 0)
        slope = np.polyfit(np.log(across[positive]), np.log(up[positive]), 1)[0]
        yield number(m[1]), slope, 0.05 * abs(slope)


def wrong_sentences(result):
    return [
        sentence_of(finding)
        for finding in result.findings
        if any(abs(printed - right) > margin for printed, right, margin in numbers_in(finding))
    ]
