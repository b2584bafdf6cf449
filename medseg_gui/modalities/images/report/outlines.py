"""Objects for other programs: GeoJSON, as QuPath reads it, and ImageJ's ROIs. Both follow pixel edges."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from medseg_gui.core.arrays import Array
from medseg_gui.modalities.images.objects.patches import Patch

Named = tuple[str, int, Patch]
"""A name, a slice from 0, and a mask."""
_MOVE, _LINE, _CLOSE = 0, 1, 4  # The segments of a Java path.


def polygons(patch: Patch) -> list[list[Array]]:
    """For each piece, the corners of its outer ring and then those of its holes."""
    count, pieces = cv2.connectedComponents(patch.mask.view(np.uint8), connectivity=4)
    found = []
    for number in range(1, count):
        piece = Patch.around(pieces == number)
        # At twice the size, the outermost pixels' centres round to the corners of the true ones.
        doubled = piece.mask.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
        rings, family = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        placed = [
            (rings[n][:, 0] + 1) // 2 + piece.corners[0] + patch.corners[0]
            for n in np.argsort(family[0, :, 3])
        ]
        found.append([ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)][::-1] for ring in placed])
    return found


def write_geojson(objects: Sequence[Named], path: Path) -> None:
    features = []
    for name, frame, patch in objects:
        closed = [[[*ring.tolist(), ring[0].tolist()] for ring in piece] for piece in polygons(patch)]
        kind, coordinates = ("Polygon", closed[0]) if len(closed) == 1 else ("MultiPolygon", closed)
        geometry = {"type": kind, "coordinates": coordinates, "plane": {"c": -1, "z": frame, "t": 0}}
        properties = {"objectType": "annotation", "name": name, "frame": frame + 1}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")


def write_rois(objects: Sequence[Named], is_stack: bool, path: Path) -> None:
    from roifile import ROI_TYPE, ImagejRoi

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (name, frame, patch) in enumerate(objects, 1):
            rings = [ring for piece in polygons(patch) for ring in piece]
            if not rings:
                continue
            roi = ImagejRoi(name=name, position=frame + 1 if is_stack else 0)
            roi.left, roi.top, roi.right, roi.bottom = patch.bounds
            if len(rings) == 1:
                roi.roitype, roi.n_coordinates = ROI_TYPE.POLYGON, len(rings[0])
                roi.integer_coordinates = (rings[0] - patch.corners[0]).astype(np.int32)
            else:
                steps = [
                    np.append(np.c_[[_MOVE] + [_LINE] * (len(ring) - 1), ring], _CLOSE) for ring in rings
                ]
                roi.roitype, roi.multi_coordinates = ROI_TYPE.RECT, np.concatenate(steps).astype(np.float32)
                roi.shape_roi_size = len(roi.multi_coordinates)
            archive.writestr(zipfile.ZipInfo(f"{number:05}.roi"), roi.tobytes())
