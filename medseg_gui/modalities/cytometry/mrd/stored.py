"""What a workspace keeps of residual disease: signed results, diagnoses, and the points of a course."""

from msgspec import Struct

from medseg_gui.modalities.cytometry.gating.gates import Gate, Matrix, Value


class HashedSignOff(Value, frozen=True):
    """A sign-off from workspace format 1, which kept no result."""

    name: str
    time: str
    basis: str
    """A hash of the result and of all that it rested on."""


class Diagnosis(Value, frozen=True):
    """Some of a case's gated events, which guide the search in its other samples."""

    case: str
    tube: str
    sha256: str
    channels: tuple[str, ...]
    groups: tuple[tuple[str, bytes], ...]
    """Each group's name and events, as a library keeps them."""


class CoursePoint(Value, frozen=True):
    case: str
    time_point: str
    tube: str
    date: str
    sha256: str
    status: str
    statement: str
    percent: float | None
    detection_limit: float | None
    """In percent."""
    signed: bool = False


class FrozenAnswer(Value, frozen=True):
    source: str
    blasts: bytes
    """A bit for each event, deflated."""
    status: str
    count: int | None
    denominator: int
    text: str


class FrozenResult(Struct, frozen=True):
    """All that a signed result states and shows."""

    settings: dict[str, str | int | float | bool]
    files: dict[str, str]
    """The SHA-256 of each file that a setting named."""
    gates: tuple[Gate, ...]
    counts: dict[str, int]
    vendor: str
    vendor_counts: dict[str, int]
    matrix: Matrix | None
    compensation: str
    markers: tuple[str, ...]
    automatic: FrozenAnswer
    manual: FrozenAnswer | None
    manual_gate: str
    states_manual: bool
    atypical: bytes | None
    warnings: tuple[str, ...]
    phenotype: tuple[tuple[str, ...], ...]
    comment: str
    diagnosis: Diagnosis | None
    """With its blasts alone, for the contours."""
    course: tuple[CoursePoint, ...]
