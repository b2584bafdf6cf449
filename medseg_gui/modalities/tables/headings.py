"""What a column's heading says of it, in the main languages. Words are lower case and without accents."""

import re
import unicodedata
from functools import lru_cache


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(map(plain, words.split()))


def plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i").replace("ł", "l"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).replace("ø", "o")


PERSON = vocabulary(
    "patient pat pt subject subj participant person donor animal mouse rat volunteer client resident "
    "employee proband patientin teilnehmer paciente sujeto participante utente doente paziente assistito "
    "sujet malade pacjent pacjenta pacient pasient potilas potilaan hasta beteg пациент пациента больной "
    "больного 患者 病人 受试者 환자 المريض ασθενής"
)
STAFF = vocabulary(
    "user operator doctor physician clinician surgeon nurse technician consultant signed arzt ärztin médecin "
    "médico arts lekarz doktor hekim läkare врач 医生 医师 mother father guardian kin"
)
PERSON_CODE = vocabulary(
    "pid mrn seqn ssn nhs subjid usubjid patid ptid urn ipp nip nhc dni nif cpf curp rut bsn pesel tckn cpr "
    "svnr kvnr nir nhi снилс personnummer fødselsnummer henkilötunnus fiscale kimlik prontuário 身份证"
)
RECORD = vocabulary(
    "sample specimen record accession hospital chart study file row case lab order serial medical invoice "
    "encounter admission episode insurance account passport national health security social unit fall "
    "auftrag aufnahme akte versicherten probe dossier séjour historia clínica expediente episodio processo "
    "registro cartella tessera journal protokol dosya historii choroby карты истории болезни полис 病历 "
    "病案 住院 门诊 カルテ 등록 차트 الملف"
)
NUMBER = vocabulary(
    "id no nr num number code key identifier nummer numero nro número código codice kod numer číslo numarası "
    "номер 号 番号 번호 رقم"
)
NAME = vocabulary(
    "name naam namn navn nimi nom nombre nome nominativo imię jméno név ad adı isim имя 名前 名称 이름 اسم "
    "όνομα"
)
OWN_NAME = vocabulary(
    "surname forename firstname lastname fullname fname lname initials vorname nachname familienname prénom "
    "apellido apellidos cognome sobrenome achternaam voornaam efternamn förnamn etternavn fornavn efternavn "
    "sukunimi etunimi nazwisko příjmení soyad soyadı фио фамилия отчество 姓名 氏名 성명 επώνυμο"
)
CONTACT = vocabulary(
    "email mail phone telephone mobile address street postcode zip zipcode barcode uuid rownames adresse "
    "anschrift straße plz telefon téléphone teléfono telefone dirección endereço indirizzo adres адрес "
    "телефон 电话 地址 住所 電話 주소"
)
FILLER = vocabulary(
    "first last full given family middle maiden and s the by info de del du da do di der des la el et y e "
    "und i en completo complet"
)
COUNTER = vocabulary("column unnamed index idx row obs observation n no nr num number seq entry item")
THING = vocabulary(
    "diagnosis diagnose diagnostic diagnóstico diagnosi rozpoznanie tanı диагноз 诊断 診断 진단 dx icd "
    "disease condition indication procedure operation histology symptom complication cause outcome race "
    "ethnicity ethnic drug medication medikament médicament treatment therapy therapie traitement "
    "tratamiento regimen arm group gruppe groupe grupo test analyte parameter analysis assay marker gene "
    "antibiotic vaccine organism species pathogen bacterium isolate erreger ward department station service "
    "specialty clinic site centre center country region state city stadt ville ciudad şehir 城市 language "
    "occupation education marital status type category class stage grade colour color month weekday day "
    "season device"
)
CLOCK = vocabulary(
    "t time timestamp timestep date day days hour hours minute minutes min second seconds sec s ms week "
    "weeks month months year years elapsed zeit datum tag tage woche monat jahr temps jour mois année "
    "tiempo fecha día año tempo data anno tijd czas tarih время дата 时间 日期 時間"
)
DATE = vocabulary("date datum fecha data dato tarih tarihi дата 日期")

_BIRTH = re.compile(
    plain(
        "^d(o|of)b|dob$|^ddn$|birth|brth|^born|^geb|geburt|naiss|^nee?le$|nacim|^f(echa)?nac|nasc|"
        "^nat[oa]il$|geboort|fodels|fodsel|syntym|urodz|naroz|szulet|dogum|рожд|^др$|"
        "出生|生日|生年月日|생년월일|ميلاد|γεννησ"
    )
)
_KNOWN = PERSON | STAFF | PERSON_CODE | RECORD | NUMBER | NAME | OWN_NAME | CONTACT | THING | CLOCK | FILLER
_UNSPACED = re.compile("|".join(sorted((word for word in _KNOWN if word >= "\u1100"), key=len, reverse=True)))
_ENDINGS = sorted(NUMBER | NAME, key=len, reverse=True)


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """Compounds such as PATIENTNAME are split. Digits stay with their word, so that NO2 is not a number."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?i)\bn[°º]|#|№", " no ", name))
    spaced = re.sub(r"(?<=\b\w)\.(?=\w\b)", "", spaced)  # M.R.N.
    words = re.findall(r"[^\W\d_][^\W_]*", _UNSPACED.sub(r" \g<0> ", plain(spaced)))
    return tuple(part for word in words for part in _parts(word))


def has(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def names_a_birth(name: str) -> bool:
    return bool(_BIRTH.search("".join(words_of(name))))


def names_a_person(name: str) -> bool:
    words = set(words_of(name)) - FILLER
    about_one = words & PERSON and words <= PERSON | NUMBER | NAME | OWN_NAME
    return bool(about_one or words & PERSON_CODE or words == {"id"})


def _parts(word: str) -> tuple[str, ...]:
    if word not in _KNOWN:
        for ending in _ENDINGS:
            if word.endswith(ending):
                stem = word.removesuffix(ending)
                for known in (stem, stem.removesuffix("en"), stem.removesuffix("s"), stem.removesuffix("n")):
                    if len(known) > 1 and known in _KNOWN - FILLER - CLOCK:
                        return known, ending
    return (word,)
