"""Which columns name a person or a record: by heading, by their values, and by how they go together."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.tables import headings
from medseg_gui.modalities.tables.column import Column
from medseg_gui.modalities.tables.headings import has, words_of
from medseg_gui.modalities.tables.readers.names import Likeness, are_ordinary_words, likeness_to_names

_CODE = re.compile(r"\d{5}|\d{3}[-. /]\d{2,4}[-. /]\d{2}|\w@\w+\.\w")
_RANGE = re.compile(r"\d+0 ?[-–] ?\d+[09]")
_PART_OF_A_DATE = headings.vocabulary("day month geburtstag geburtsmonat jour mois día mes giorno mese")
_LONG_NUMBER = re.compile(r"(?<![\d.,])\d{6,}(?![.,]?\d)")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}")

# Chosen by eye, on the development half of the sweep and on generated registers.
_LEAST_RECORD_NUMBER = 10_000
_LEAST_LONE_RECORD_NUMBER = 1_000_000  # For one that no other column vouches for.
_LONG_AGO = 35 * 365.25  # In days since 1970: the year 2005.
_GENERATION = 15 * 365.25  # Days.
_FEW = 3  # So few plain words under "Address" are likelier to be groups than addresses.
_AGREEING = 0.9  # The share of values that must pair off, as registers have typing errors and namesakes.


def with_identifiers(columns: Sequence[Column], settled: Collection[str]) -> list[Column]:
    """Identifiers become such, and what may be one is masked. The user has settled the kind of some."""
    verdicts = {column: _verdict(column) for column in columns if column.name not in settled}
    texts = [column for column in verdicts if _could_be_people(column)]
    keys = [c for c in columns if _is_long_number(c) or _lies_decades_back(c)]
    keys += [c for c, verdict in verdicts.items() if verdict == "sure" and headings.names_a_birth(c.name)]
    for key in keys:
        for text in texts:
            if text is not key and _one_to_one(text, key):
                verdicts |= {column: "sure" for column in (text, key) if column in verdicts}
    people = [c for c, verdict in verdicts.items() if verdict == "sure" and not c.counts_up]
    for date in (column for column in verdicts if column.kind == "date"):
        if _is_a_birth(date, columns, people):
            verdicts[date] = "sure"
    return [_judged(column, verdicts.get(column, "none")) for column in columns]


def private_headings(names: Sequence[str]) -> list[bool]:
    """Where a title was taken for the header, or each column is a patient, the headings name people."""

    def labels_a_person(name: str) -> bool:
        own = has(name, headings.PERSON | headings.PERSON_CODE | headings.OWN_NAME)
        return own or headings.names_a_birth(name) or words_of(name)[:1] == ("name",)

    found = []
    for before, name in zip(("", *names), names, strict=False):
        label, colon, rest = name.partition(":")
        full_name = len(name.split()) > 1 and name.istitle() and not labels_a_person(name)
        found.append(
            bool(colon and rest.strip() and labels_a_person(label) and len(words_of(label)) <= 2)
            or bool(labels_a_person(name) and (_LONG_NUMBER.search(name) or _DATE.search(name)))
            or bool(labels_a_person(before) and (_LONG_NUMBER.fullmatch(name) or _DATE.fullmatch(name)))
            or (full_name and likeness_to_names([name]) == "sure")
        )
    if any(found):  # Beside one sure name or number, whatever else could be a name is taken for one.
        labelled = [
            labels_a_person(before) and name.istitle()
            for before, name in zip(("", *names), names, strict=False)
        ]
        full = [likeness_to_names([name]) != "none" for name in names]
        found = [any(signs) for signs in zip(found, labelled, full, strict=True)]
    return found


def _judged(column: Column, verdict: Likeness) -> Column:
    if verdict == "sure":
        return Column(
            column.name, "identifier", column.values, numeric=column.numeric, variable=column.variable
        )
    if verdict == "doubtful" and column.labels:
        stand_ins = tuple(f"Value {place + 1}" for place in range(len(column.labels)))
        return replace(column, labels=stand_ins, masked=column.labels)
    return column


def _verdict(column: Column) -> Likeness:
    names = [name for name in (column.name, column.variable) if name]
    if column.kind == "identifier" or any(_is_birth_date(name, column) for name in names):
        return "sure"
    if column.kind == "number":
        return "sure" if _is_whole(column) and any(_numbers_identify(n, column) for n in names) else "none"
    if column.kind not in ("category", "text"):
        return "none"
    verdicts = {_words_identify(name, column.labels) for name in names}
    return "sure" if "sure" in verdicts else "doubtful" if "doubtful" in verdicts else "none"


def _is_birth_date(name: str, column: Column) -> bool:
    if not headings.names_a_birth(name):
        return False
    if column.kind == "number":  # A day number or 19400113, but not a weight or a year.
        if not _is_whole(column):
            return False
        part = has(name, _PART_OF_A_DATE) and column.distinct[-1] <= 31
        return bool(part or np.median(column.distinct) >= _LEAST_RECORD_NUMBER)
    spelt_out = any(re.search(r"\d.*\d{4}|\d{4}.*\d|\d\d?\W\d\d?\W\d\d", label) for label in column.labels)
    return column.kind in ("date", "text") or spelt_out


def _heading_identifies(name: str) -> bool:
    listed = words_of(name)
    words = set(listed) - headings.FILLER
    if "id" in listed[:1] + listed[-1:] or "identifier" in words:
        return True
    owners, own = headings.PERSON | headings.STAFF | headings.RECORD, headings.PERSON_CODE | headings.CONTACT
    numbered = words & headings.NUMBER and words & owners
    return bool((numbered or words & own) and words <= owners | own | headings.NUMBER)


def _words_identify(name: str, labels: Sequence[str]) -> Likeness:
    words, ordinary = set(words_of(name)) - headings.FILLER, bool(labels) and are_ordinary_words(labels)
    people = headings.PERSON | headings.STAFF
    coded = _heading_identifies(name) or words & (headings.PERSON_CODE | headings.CONTACT)
    if words & headings.OWN_NAME or (coded and not ordinary):
        few_words = 0 < len(labels) <= _FEW and all(label.isalpha() for label in labels)
        return "doubtful" if few_words and words & headings.CONTACT else "sure"
    if words & headings.NAME and not words & headings.THING:
        return "sure" if words & people or words <= headings.NAME else "doubtful"
    if words and words <= people:
        return "none" if ordinary else "sure"
    likeness = likeness_to_names(labels)
    if words & headings.THING:
        return "doubtful" if likeness == "sure" else "none"
    codes = sum(bool(_CODE.search(label)) and not _RANGE.fullmatch(label) for label in labels)
    return "sure" if codes > len(labels) / 2 else likeness


def _numbers_identify(name: str, column: Column) -> bool:
    listed = words_of(name)
    words = set(listed)
    if words and words <= headings.PERSON:
        return len(column.distinct) > 2 and words != {"pt"}  # Not a flag for cases, nor a clotting time.
    if _heading_identifies(name):
        return len(column.distinct) > 2 or column.distinct[0] > 2 or has(name, headings.NUMBER)
    count = np.count_nonzero(column.present)
    if count < 5 or has(name, headings.CLOCK):
        return False
    counts_up = column.counts_up
    if listed and listed[-1] in headings.NUMBER:
        varied = bool(len(column.distinct) > 0.7 * count)
        return counts_up or _is_long_number(column) or bool(varied and column.distinct[0] >= 1000)
    if words <= headings.COUNTER | headings.RECORD and len(column.distinct) == count:
        return counts_up or bool(words & headings.RECORD) or _is_long_number(column)
    if not _is_long_number(column) or column.distinct[0] < 10 * _LEAST_RECORD_NUMBER:
        return False
    low, high = column.distinct[[0, -1]]
    return bool(low >= _LEAST_LONE_RECORD_NUMBER or high < 1.2 * low or len(column.distinct) < count / 2)


def _is_whole(column: Column) -> bool:
    values = column.values[column.present]
    return bool(len(values) and not (values[:64] % 1).any() and not (values % 1).any())


def _is_long_number(column: Column) -> bool:
    """Whole, of about one length, and not rounded as a count of cells is."""
    if not column.numeric or has(column.name, headings.CLOCK) or not _is_whole(column):
        return False
    if np.nanmin(column.values) < _LEAST_RECORD_NUMBER:
        return False
    lengths = np.log10(column.distinct).astype(int)
    return bool(np.bincount(lengths).max() >= 0.8 * len(lengths) and np.mean(column.distinct % 10 == 0) < 0.5)


def _lies_decades_back(column: Column) -> bool:
    """Scattered over many years, unlike the even steps of an old series."""
    if column.kind != "date" or not len(column.distinct):
        return False
    gaps = np.diff(column.distinct)
    even = len(gaps) > 20 and np.mean(gaps <= 1.15 * np.median(gaps)) > 0.9
    return bool(np.median(column.distinct) < _LONG_AGO and not (even and has(column.name, headings.CLOCK)))


def _is_a_birth(date: Column, columns: Sequence[Column], people: Sequence[Column]) -> bool:
    """Under any heading: a lifetime's span of old dates, or each person's one date, before all others."""
    days = date.distinct
    if not len(days):
        return False
    if _lies_decades_back(date) and np.ptp(days) > _GENERATION and not has(date.name, headings.CLOCK):
        return True
    others = [column for column in columns if column.kind == "date" and column is not date]
    if not others or any((other.values < date.values).mean() > 1 - _AGREEING for other in others):
        return False
    ages = np.concatenate([other.values - date.values for other in others])
    ages = ages[np.isfinite(ages)]
    if len(ages) and np.median(ages) > _GENERATION:
        return True
    return not has(date.name, headings.CLOCK) and any(
        _pairs(person, date)[0] and not all(_pairs(person, other)[0] for other in others) for person in people
    )


def _could_be_people(column: Column) -> bool:
    worded = column.kind == "text" or (column.kind == "category" and not are_ordinary_words(column.labels))
    return worded and not has(column.name, headings.THING)


def _one_to_one(text: Column, key: Column) -> bool:
    """One value for each key, and hardly a value for two keys."""
    follows, values, keys = _pairs(key, text)
    unique = values > _AGREEING * len(text.values)
    # Any measurement goes one to one with a text that never repeats, so the key must say more for itself.
    if unique and key.kind == "date":
        return follows and bool(np.ptp(key.distinct) > _GENERATION)
    if unique and key.numeric and key.distinct[-1] < 10 * _LEAST_RECORD_NUMBER:
        return False
    return follows and values >= 0.7 * keys


def _pairs(key: Column, other: Column) -> tuple[bool, int, int]:
    """Whether the key decides the other column, and how many values the other and the key have."""
    both: Array = key.present & other.present
    keys, values = key.places[both].astype(np.int64), other.places[both]
    pairs, distinct = len(np.unique(keys * len(other.distinct) + values)), len(np.unique(keys))
    return bool(both.any() and distinct >= _AGREEING * pairs), len(np.unique(values)), distinct
