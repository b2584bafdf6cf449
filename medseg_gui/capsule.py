"""Capsule endoscopy, for scripts."""

from typing import Any

from medseg_gui.modalities.capsule import MODALITY
from medseg_gui.scripting import Analysis, PathLike, analyse_source

__all__ = ["analyse"]


def analyse(path: PathLike, **options: Any) -> Analysis:
    """Find a study's first gastric, duodenal and caecal images, and its transit times.

    `path` is a video or a folder of numbered frames. Frames count from 0. Rely on a transit time only
    where its `sure` is true.

    Options, as on the command line:
        method: "auto", "published", "svm-linear" or "svm-rbf".
        fps: the capture rate, in frames/s. Without it or `timestamps` there are no times.
        timestamps: a table of frame and time, in seconds or as h:mm:ss.
        colon_evidence: lower proposes a caecum more readily.
        redness: how far a frame must stand out to get a red mark, in robust SD.
        skipping: the change between frames of the quick view, in grey levels.
        classifier: one trained on your own studies. It needs the DINOv2 network.
        topics: how many topics pLSA finds.
        descriptor, words, samples: the published methods' SIFT channels ("rgb", "hsv" or "grey"),
            size of vocabulary and number of sampled frames.
        labels, truth: tables of frame and organ, to train an SVM and to score the result.
        label, file_names, identifiers, letterhead, out, report: as in every tab.

    `.arrays`:
        organs: (frames,), 0 for mouth and oesophagus, 1 stomach, 2 small bowel and 3 colon.
        usable: (frames,), False where a frame is black, damaged or noise.
        colours: (frames, 3), each frame's mean red, green and blue, from 0 to 255.
        quick_view: the frames that the quick view shows, ascending.
        times: (frames,), in seconds, NaN where unknown. Only with `fps` or `timestamps`.
        topic_shares: (frames, 4), each organ's share, from 0 to 1. Only for the published methods.

    `.tables`:
        frames: a row for each frame, with `frame` and `organ`.
        bookmarks: `frame`, `time_s` and `note`. Bookmarks are made in the window, so it is empty here.
        findings: the same, with `first_frame`, `last_frame`, `organ`, `percent_of_transit`, `type`, `size`
            and `saurin`.
        topics: a row for each described frame, with `frame` and each organ's share. Only for the
            published methods.
    """
    return analyse_source(MODALITY, path, options)
