"""Places and times in words. People count frames from 1."""

from medseg_gui.modalities.capsule.landmarks.organs import ORGAN_TITLES, Landmark
from medseg_gui.modalities.capsule.reading.findings import CapsuleFinding
from medseg_gui.modalities.capsule.result import Result

ABSENCES = {
    "not_seen": "Not seen",
    "not_reached": "Not reached",
    "recording_incomplete": "Recording incomplete",
    "reading": "Still reading",
}


def clock(seconds: float | None) -> str:
    """h:mm:ss, or nothing."""
    if seconds is None:
        return ""
    minutes, rest = divmod(round(abs(seconds)), 60)
    sign = "−" if seconds <= -0.5 else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def frame_text(result: Result | None, frame: int) -> str:
    time = clock(result.time_of(frame)) if result else ""
    return f"Frame {frame + 1:,}, {time}" if time else f"Frame {frame + 1:,}"


def landmark_text(result: Result, landmark: Landmark) -> str:
    return ABSENCES[landmark.status] if landmark.frame is None else frame_text(result, landmark.frame)


def standing_of(landmark: Landmark) -> str:
    return "Confirmed" if landmark.confirmed else "Unconfirmed" if landmark.sure else "Unsure"


def position_text(result: Result, frame: int) -> str:
    """The organ, and how far through the small bowel."""
    if frame >= len(result.organs):
        return "Past the end"
    organ, percent = int(result.organs[frame]), result.percent_of_transit(frame)
    if not all(each.sure for each in result.landmarks[max(0, organ - 1) : organ + 1]):
        return f"{ORGAN_TITLES[organ]} (unsure)"
    return ORGAN_TITLES[organ] if percent is None else f"{ORGAN_TITLES[organ]}, {percent:.0f} % of transit"


def extent_text(result: Result | None, finding: CapsuleFinding) -> str:
    frames, text = finding.frames, frame_text(result, finding.frame)
    return text if len(frames) == 1 else f"{text} (frames {frames[0] + 1:,} to {frames[-1] + 1:,})"


def difference_text(result: Result, landmark: Landmark) -> str:
    """How the reader's landmark stands to the unaided proposal."""
    if landmark.frame is None or landmark.automatic is None:
        same = landmark.frame == landmark.automatic
        return "Same" if same else "None proposed" if landmark.automatic is None else "Rejected"
    frames = landmark.frame - landmark.automatic
    if not frames:
        return "Same"
    seconds = result.seconds_between(landmark.automatic, landmark.frame)
    time = "" if seconds is None else f" ({clock(abs(seconds))})"
    unit = "frames" if abs(frames) > 1 else "frame"
    return f"{abs(frames):,} {unit}{time} {'later' if frames > 0 else 'earlier'}"
