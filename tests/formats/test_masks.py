import cv2
import numpy as np
import pytest
import tifffile

from medseg_gui.core.errors import UserError
from medseg_gui.formats.masks import read_mask

MASK = np.zeros((16, 24), np.uint8)
MASK[4:12, 8:20] = 1
WRITERS = {
    "grey.png": lambda path: cv2.imwrite(str(path), MASK),
    "red.png": lambda path: cv2.imwrite(str(path), np.dstack([0 * MASK, 0 * MASK, 255 * MASK])),
    "lossy.jpg": lambda path: cv2.imwrite(str(path), 255 * MASK),
    "bilevel.tif": lambda path: tifffile.imwrite(path, MASK > 0),
    "array.npy": lambda path: np.save(path, MASK > 0),
    "spaces.txt": lambda path: np.savetxt(path, MASK),
    "titled.csv": lambda path: np.savetxt(path, MASK, "%d", ";", "\r\n", "Mask of heart 3\n", comments=""),
    "decimal_commas.csv": lambda path: path.write_text(
        "\n".join(";".join(f"{v},0" for v in row) for row in MASK)
    ),
    "utf16.txt": lambda path: np.savetxt(path, MASK, "%d", "\t", encoding="utf-16"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_mask(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name, MASK.shape), [MASK > 0])


def test_a_mask_of_another_size_is_refused(tmp_path):
    np.save(tmp_path / "mask.npy", MASK)
    with pytest.raises(UserError, match="24 × 16 pixels, but the picture is 16 × 24"):
        read_mask(tmp_path / "mask.npy", (24, 16))
