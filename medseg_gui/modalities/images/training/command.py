"""The `--train` command: pictures and masks in, a model file out."""

from pathlib import Path

from medseg_gui.core.progress import Progress
from medseg_gui.core.report import Metric, Report, Summary
from medseg_gui.modalities.images.training.learning import train_automatic, train_published
from medseg_gui.modalities.images.training.marked import read_marked
from medseg_gui.modalities.images.training.model_file import STORE, SegmentationModel


def train(paths: list[Path], target: Path, megapixels: float, progress: Progress) -> Report:
    STORE.refuse_other_file(target)
    pictures = read_marked(paths, megapixels * 1e6, progress.part(0, 0.05))
    target.parent.mkdir(parents=True, exist_ok=True)
    automatic = train_automatic(pictures, progress.part(0.05, 0.95))
    model = SegmentationModel(len(pictures), automatic, train_published(pictures, progress.part(0.95, 1)))
    model.write(target)
    metrics = [Metric("Pictures", model.pictures), Metric("Threshold", model.auto.threshold, digits=2)]
    values = {"pictures": model.pictures, "threshold": model.auto.threshold}
    return Report("Trained an Images model", Summary(metrics), values=values)
