"""One spelling for each marker, scatter channel and the clock."""

import re
from functools import lru_cache

TIME, NUCLEAR = "TIME", "SY41"
_SCATTER = re.compile(
    r"([FS])SC?(?:[ ._-]?\d{1,3})?(?:[ ._-]*(A|H|W|INT|PEAK|TOF|LIN|LOG)[A-Z]*)?(?:[ ._-].*)?"
)
_PULSE = {"H": "H", "PEAK": "H", "W": "W", "TOF": "W"}


@lru_cache(maxsize=4096)
def canonical(text: str) -> str:
    """ "cd-19 APC" gives CD19, "Syto 41" SY41, and "FS INT LIN" FSC-A."""
    text = text.strip().upper()
    if scatter := _SCATTER.fullmatch(text):
        return f"{scatter[1]}SC-{_PULSE.get(scatter[2], 'A')}"
    if text in ("HDR-T", "TIME") or re.fullmatch(r"TIME[ _(].*", text):
        return TIME
    if re.search(r"(?<![A-Z])SY(TO|[ _-]?\d\d)", text):
        return NUCLEAR
    clusters = re.findall(r"(?<![A-Z])CD[ _.-]?0*(\d+(?:R[ABO]|[A-EL])?)(?![A-Z\d])", text) or re.findall(
        r"^CD[ _.-]?0*(\d+)(?=FITC|PE|APC|PC\d|BV\d|ECD|AF\d)", text
    )
    if clusters:
        return "+".join(f"CD{number}" for number in clusters)
    return re.sub(r"[\W_]", "", text)


def short_name(text: str) -> str:
    """The antibody without its dye: "BV650 - CD8a" gives CD8a. Other text stays whole."""
    found = re.findall(r"(?<![A-Za-z])CD\d+(?:R[ABO]|[a-el])?(?![A-Za-z\d]|[/+]\d)", text)
    return found[0] if len(found) == 1 and canonical(text) == found[0].upper() else text


def is_scatter(text: str) -> bool:
    return canonical(text)[:4] in ("FSC-", "SSC-")


def is_antibody(marker: str) -> bool:
    return marker != NUCLEAR and not is_scatter(marker)
