"""A folder or zip of numbered pictures, read one frame at a time."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import PIL.Image

from medseg_gui.core.arrays import Array
from medseg_gui.core.errors import UserError, reading
from medseg_gui.formats.sniff import PICTURE_SUFFIXES, names_in, numbered_frames

MAX_FRAME_BYTES = 256 * 2**20


def decode_picture(content: bytes, path: Path) -> Array:
    """(height, width), or (height, width, 3) in RGB order, at the file's own bit depth."""
    with reading(path, "picture"):
        if content.startswith(b"\x89PNG") and b"IEND" not in content[-1024:]:
            raise EOFError  # libpng would say so on standard error.
        if content.startswith(b"\xff\xd8"):  # OpenCV fills a cut-off JPEG with grey; Pillow refuses it.
            with PIL.Image.open(io.BytesIO(content)) as jpeg:
                return np.asarray(jpeg if jpeg.mode == "L" else jpeg.convert("RGB"))
        picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
        return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) if picture.ndim == 3 else picture)


class FrameFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "zip file"):
            self._archive = None if path.is_dir() else zipfile.ZipFile(path)
        names = names_in(path)
        self.names = numbered_frames(names)
        if not self.names:
            self.close()
            raise UserError("it holds no numbered frames, such as 0001.png, 0002.png and so on.", path)
        pictures = {name for name in names if name.lower().endswith(PICTURE_SUFFIXES)}
        self.strays = sorted(n for n in pictures - set(self.names) if PurePosixPath(n).name[0] != ".")
        """Pictures that are not part of the series."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def numbers(self) -> list[int]:
        """The last number in each frame's name."""
        return [int(re.findall(r"\d+", PurePosixPath(name).stem)[-1]) for name in self.names]

    def read(self, index: int) -> Array:
        return self.read_named(self.names[index])

    def read_named(self, name: str) -> Array:
        file = self.path / name
        size = self._archive.getinfo(name).file_size if self._archive else file.stat().st_size
        if size > MAX_FRAME_BYTES:
            raise UserError(f"one frame may take at most {MAX_FRAME_BYTES // 2**20} MB.", file)
        with reading(file, "frame"):
            return decode_picture(self._archive.read(name) if self._archive else file.read_bytes(), file)

    def close(self) -> None:
        if self._archive:
            self._archive.close()
