"""The cached steps of the default masks."""

from dataclasses import replace

from medseg_gui.core.arrays import Array
from medseg_gui.core.progress import Progress
from medseg_gui.core.stages import stage
from medseg_gui.modalities.cardiac.automatic import activity, moving, outline_motion, still
from medseg_gui.modalities.cardiac.automatic.activity import Activity, Evidence, SensorNoise, usual_window
from medseg_gui.modalities.cardiac.automatic.scene import Scene, measure_scene
from medseg_gui.modalities.cardiac.movie import Movie
from medseg_gui.modalities.cardiac.segmenter import Segmenter
from medseg_gui.modalities.cardiac.settings import MaskSettings


@stage
def sensor_of(movie: Movie, progress: Progress) -> SensorNoise:
    return activity.measure_noise(movie, progress)


@stage
def activity_of(movie: Movie, window: int, progress: Progress) -> Activity:
    sensor = sensor_of(movie, progress.part(0, 0.3))
    return activity.measure_activity(movie, sensor, window, progress.part(0.3, 1))


@stage
def evidence_of(movie: Movie, window: int, progress: Progress) -> Evidence:
    return activity.smoothed_as_needed(activity_of(movie, window, progress))


@stage
def scene_of(movie: Movie, progress: Progress) -> Scene:
    evidence = evidence_of(movie, usual_window(movie), progress)
    return measure_scene(movie, sensor_of(movie, progress), evidence)


@stage
def outline_moves(movie: Movie, progress: Progress) -> bool:
    scene = scene_of(movie, progress)
    return outline_motion.moves(movie, scene, activity_of(movie, usual_window(movie), progress), progress)


def still_segmenter(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    window = min(settings.window or usual_window(movie), max(1, len(movie) // 4))
    evidence = evidence_of(movie, window, progress)
    found = still.segment(evidence, sensor_of(movie, progress).brightness, settings, drawn)
    return replace(found, window=window)


def moving_segmenter(movie: Movie, settings: MaskSettings, drawn: Array, progress: Progress) -> Segmenter:
    scene = scene_of(movie, progress)
    keys = _key_frames(movie, settings.window or scene.window, progress)
    return moving.segment(movie, scene, keys, settings, drawn)


@stage
def _key_frames(movie: Movie, window: int, progress: Progress) -> moving.KeyFrames:
    return moving.key_frames(movie, scene_of(movie, progress), window, progress)
