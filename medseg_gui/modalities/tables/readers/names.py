"""Whether the values of a category look like people's names."""

import re
from collections.abc import Collection
from typing import Literal

from medseg_gui.modalities.tables.headings import THING, plain, vocabulary

Likeness = Literal["sure", "doubtful", "none"]

_COMMON_NAMES = vocabulary(
    "james john robert michael william david richard joseph thomas charles daniel matthew paul peter george "
    "andrew mary patricia jennifer linda elizabeth barbara susan jessica sarah karen nancy lisa emma olivia "
    "anna anne ann maria marie laura julia sophie sofia emily alice jane helen ben tom jack oliver hans "
    "klaus jürgen stefan andreas wolfgang ursula petra monika sabine jean pierre michel philippe nicolas "
    "françois nathalie isabelle catherine josé juan carlos luis manuel antonio francisco miguel pedro "
    "carmen ana lucía joão giuseppe giovanni marco luca francesca giulia jan piotr katarzyna lars erik "
    "ingrid mehmet ahmet ali mustafa ayşe fatma mohammed muhammad ahmed fatima omar priya raj wei иван "
    "сергей александр елена ольга smith johnson williams jones miller davis wilson taylor anderson moore "
    "jackson martin thompson evans müller schmidt schneider fischer weber meyer wagner becker dubois "
    "bernard durand moreau garcía rodríguez martínez lópez gonzález hernández pérez sánchez silva santos "
    "oliveira rossi russo ferrari bianchi jansen nowak kowalski andersson hansen yılmaz kaya demir wang "
    "zhang chen liu li kim lee nguyen patel singh kumar khan sato suzuki tanaka иванов иванова петров "
    "смирнов"
)
_ORDINARY_WORDS = THING | vocabulary(
    "yes no none not other unknown male female living deceased alive dead control case placebo healthy "
    "normal abnormal positive negative low medium high mild moderate severe acute chronic primary secondary "
    "left right upper lower north south east west never former current heart lung liver kidney renal breast "
    "blood cancer failure syndrome infection injury pain disorder fracture stroke care surgery medicine "
    "hospital general emergency black white asian american african hispanic islander married single school "
    "college january february march july september october november december monday tuesday friday sunday "
    "ja nein oui"
)
_MEDICAL_WORD = re.compile(
    r"\w{3,}(itis|osis|oma|emia|pathy|tomy|ology|tion|sion|ism|cillin|mycin|mab|coccus)"
)
_WORD = r"[^\W\d_][^\W\d_'’-]*(?:['’-][^\W\d_]+)*"
_PERSON_LIKE = re.compile(rf"{_WORD}\.?(?:(?:, ?|[ ^_]|(?<=\.)){_WORD}\.?){{0,4}}")
_TITLED = re.compile(rf"(?i:dr|mrs?|ms|miss|prof|herr|frau|mme|sra?)\.? {_WORD}.*|{_WORD}(, ?|\^){_WORD}.*")
_INITIALLED = re.compile(rf"(\w\. ?){{1,2}}{_WORD}|{_WORD} (\w\. ?){{1,2}}")
_EASTERN_NAME = re.compile(
    r"[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗張劉陳김이박최정강조윤장임]\w{1,2}|(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村).*"
)

# Chosen by eye, on the development half of the sweep and on generated registers.
_MOST = 0.7  # The share of values that must have a name's form.
_SOME = 0.25  # The share of values with a common name, or with an ordinary word, that decides.
_LEAST_SINGLE_NAMES = 6  # Fewer single words than this are taken for groups.
_OWN_WORDS = 0.6  # Distinct words over all words. Other labels tend to share words; names do not.


def likeness_to_names(labels: Collection[str]) -> Likeness:
    def share(flags: Collection[object]) -> float:
        return sum(map(bool, flags)) / max(len(labels), 1)

    words = [re.findall(r"[^\W\d_]+", label) for label in labels if _PERSON_LIKE.fullmatch(label)]
    if share(words) < _MOST or are_ordinary_words(labels):
        return "none"
    if share([_COMMON_NAMES.intersection(map(plain, each)) for each in words]) >= _SOME:
        return "sure"
    if share([_EASTERN_NAME.fullmatch(label) for label in labels]) >= 0.5:
        return "sure" if len(labels) >= _LEAST_SINGLE_NAMES else "doubtful"
    capitalised = [each for each in words if not (each[0][0].islower() or each[-1][0].islower())]
    capitalised = [each for each in capitalised if max(map(len, each)) > 2]
    if share(capitalised) < _MOST:
        return "none"
    if share([_TITLED.fullmatch(label) or _INITIALLED.fullmatch(label) for label in labels]) >= _MOST:
        return "sure"
    every = [word for each in capitalised for word in each]
    full = share([len(each) > 1 for each in capitalised]) >= _MOST and len(set(every)) > _OWN_WORDS * len(
        every
    )
    return "doubtful" if full or len(labels) >= _LEAST_SINGLE_NAMES else "none"


def are_ordinary_words(labels: Collection[str]) -> bool:
    ordinary = sum(
        any(
            word in _ORDINARY_WORDS or _MEDICAL_WORD.fullmatch(word)
            for word in re.findall(r"\w+", plain(label))
        )
        for label in labels
    )
    return ordinary > _SOME * len(labels)
