"""The Lewis score (Gralnek et al. 2008): the worst tertile's villi and ulcers, plus stenosis."""

from collections.abc import Mapping
from dataclasses import dataclass

Answers = tuple[str, str, str]
"""One answer to each of a parameter's three questions, or empty text."""
UNANSWERED: Answers = ("", "", "")

_MILD, _SEVERE = 135, 790


@dataclass(frozen=True)
class Parameter:
    title: str
    absent: str
    questions: Mapping[str, Mapping[str, int]]
    """The weight of each answer. The first question is left unanswered where the parameter is absent."""

    def score(self, answers: Answers) -> int | None:
        """None while an answer is missing."""
        if not answers[0]:
            return 0
        product = 1
        for weights, answer in zip(self.questions.values(), answers, strict=True):
            product *= weights.get(answer, 0)
        return product or None


VILLI = Parameter(
    "Villi",
    "normal",
    {
        "Appearance": {"oedematous": 1},
        "Extent": {"up to 10 %": 8, "11 to 50 %": 12, "over 50 %": 20},
        "Pattern": {"single": 1, "patchy": 14, "diffuse": 17},
    },
)
ULCERS = Parameter(
    "Ulcers",
    "none",
    {
        "Number": {"single": 3, "2 to 7": 5, "8 or more": 10},
        "Extent": {"up to 10 %": 5, "11 to 50 %": 10, "over 50 %": 15},
        "Largest": {"under ¼": 9, "¼ to ½": 12, "over ½": 18},
    },
)
STENOSIS = Parameter(
    "Stenosis",
    "none",
    {
        "Number": {"single": 14, "multiple": 20},
        "Surface": {"ulcerated": 24, "not ulcerated": 2},
        "Passage": {"traversed": 7, "not traversed": 10},
    },
)
ROWS = (VILLI, ULCERS, VILLI, ULCERS, VILLI, ULCERS, STENOSIS)
"""The form: each tertile in turn, then the whole study."""


def lewis_score(form: tuple[Answers, ...]) -> int | None:
    """None if the form is not in use, or is unfinished."""
    scores = [row.score(answers) for row, answers in zip(ROWS, form, strict=False)]
    known = [score for score in scores if score is not None]
    if len(known) < len(ROWS):
        return None
    return max(known[tertile] + known[tertile + 1] for tertile in (0, 2, 4)) + known[-1]


def lewis_text(score: int) -> str:
    band = "normal or insignificant" if score < _MILD else "mild" if score < _SEVERE else "moderate to severe"
    return f"{score:,}, {band}"
