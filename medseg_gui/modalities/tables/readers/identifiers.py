"""Which columns name a person or a record, and which tell the time."""

import re
from collections.abc import Collection

import numpy as np

from medseg_gui.core.arrays import Array


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSON = _set("patient pat pt subject subj participant person donor animal mouse rat volunteer")
_PERSON |= _set("client resident employee proband patientin paciente paziente pacjent hasta")
_PERSON_CODE = _set("pid mrn seqn ssn nhs subjid usubjid patid patientid subjectid ptid")
_STAFF = _set("user operator doctor physician clinician surgeon nurse technician consultant signed")
_STAFF |= _set("arzt ärztin médecin medecin médico medico arts")
_RECORD = _set("sample specimen record accession hospital chart study file row case lab order serial")
_NAME_PART = _set("first last full given family middle maiden and of s")
_CONTACT = _set(
    "surname forename firstname lastname fullname initials vorname nachname nom prenom email mail phone "
    "telephone address street postcode zip zipcode barcode uuid rownames "
    "nombre apellido apellidos nome cognome prénom naam navn namn nazwisko adresse"
)
_BIRTH = _set("dob birthdate birthday dateofbirth geburtsdatum")
_LABEL = _set("id no nr num number code key info name identifier by")
_COUNTER = _set("column unnamed index idx row obs observation n no nr num number seq entry item")
_TIME = _set("t time timestamp timestep date day days hour hours minute minutes min second seconds sec s ms")
_TIME |= _set("week weeks month months year years elapsed zeit datum")
_WORD = r"[A-ZÀ-Þ][a-zß-ÿ'’]+(?:-?[A-ZÀ-Þ][a-zß-ÿ]+)?"
_SURE_NAME = re.compile(rf"(?:Dr|Mrs?|Ms|Prof|[A-Z])\. ?{_WORD}.*|(?:Dr|Mrs?|Ms) {_WORD}.*|{_WORD}, {_WORD}")
_FULL_NAME = re.compile(rf"{_WORD}(?: [A-Z]\.?| van| von| de| der)* {_WORD}")
_ORGANISMS = _set("organism species pathogen bacterium isolate")


def words_of(name: str) -> list[str]:
    """Digits stay with their word, so that NO2 is not a number."""
    return re.findall(r"[^\W\d_][^\W_]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_a_person(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _PERSON_CODE or words == {"id"} or (words & _PERSON and words <= _PERSON | _LABEL))


def names_a_birth(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _BIRTH or ("birth" in words and words & {"date", "day", "month"}))


def names_a_time(name: str) -> bool:
    return bool(_TIME & set(words_of(name)))


def look_like_names(name: str, levels: Collection[str]) -> bool:
    """Whether a category's values are people, whatever its heading. Other labels tend to share words."""
    if not levels or _ORGANISMS & set(words_of(name)):
        return False
    full = [level for level in levels if _FULL_NAME.fullmatch(level)]
    varied = len(full) >= 4 and len({word for level in full for word in level.split()}) > 1.5 * len(full)
    titled = sum(bool(_SURE_NAME.fullmatch(level)) for level in levels)
    return titled + varied * len(full) >= 0.8 * len(levels)


def is_identifier(name: str, numbers: Array | None) -> bool:
    """`numbers` are the column's finite values, if it holds numbers."""
    listed = words_of(name)
    words = set(listed)
    if names_a_birth(name):
        return True
    if numbers is not None and (numbers != np.rint(numbers)).any():
        return False
    if names_a_person(name) and words <= _PERSON and numbers is not None:
        return bool(np.ptp(numbers) > 1) and words != {"pt"}  # Not a flag for cases, nor a clotting time.
    if names_a_person(name) or words & _CONTACT or "id" in listed[:1] + listed[-1:] or "identifier" in words:
        return True
    known = _PERSON | _STAFF | _RECORD | _NAME_PART | _LABEL
    if (words & _LABEL and words - _LABEL and words <= known) or words == {"name"}:
        return True
    if numbers is None:
        return bool(words & _STAFF and words <= known) or bool("name" in words and words & (_PERSON | _STAFF))
    if len(numbers) < 5 or names_a_time(name):
        return False
    sample = numbers[:2000]
    distinct = len(np.unique(sample)) / len(sample)
    counts_up = bool((np.diff(np.sort(sample)) == 1).all())
    coded = distinct == 1 and sample.min() >= 1e5 and np.ptp(sample) < 0.2 * sample.min() and len(sample) > 20
    numbered = (
        bool(listed) and listed[-1] in _LABEL and distinct > 0.7 and (counts_up or sample.min() >= 1000)
    )
    return (
        coded
        or numbered
        or (distinct == 1 and words <= _COUNTER | _RECORD and (counts_up or bool(words & _RECORD)))
    )
