import struct

import cv2
import numpy as np
import pytest

from medseg_gui.formats.indexed_video import IndexedVideo

COUNT = 300


def write(path, codec):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (96, 64))
    scene = cv2.resize(np.random.default_rng(0).integers(0, 255, (8, 60, 3), np.uint8), (480, 64))
    for index in range(COUNT):
        writer.write(np.ascontiguousarray(scene[:, index : index + 96]))
    writer.release()
    return path


def make_variable_rate(path):
    """Rewrite an MP4's table of durations, which follows its frames, so that they come in bursts."""
    content = bytearray(path.read_bytes())
    index = content.rindex(b"moov")
    start = content.index(b"stts", index) - 4
    runs = [(40, 2000), (110, 60), (30, 1500), (120, 180)]
    table = struct.pack(">I4sII", 16 + 8 * len(runs), b"stts", 0, len(runs)) + np.array(runs, ">u4").tobytes()
    size = struct.unpack_from(">I", content, start)[0]
    content[start : start + size] = table
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl"):
        at = content.index(parent, index) - 4
        struct.pack_into(">I", content, at, struct.unpack_from(">I", content, at)[0] + len(table) - size)
    path.write_bytes(content.replace(b"edts", b"free"))


def read_through(path):
    video = IndexedVideo(path)
    frames = []
    while (frame := video.advance()) is not None:
        frames.append(frame)
    return video, frames


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("variable.mp4", "mp4v"), ("a.mpg", "PIM1")]
)
def test_every_seek_gives_the_numbered_frame(tmp_path, name, codec):
    path = write(tmp_path / name, codec)
    if "variable" in name:
        make_variable_rate(path)
    video, frames = read_through(path)
    assert len(frames) == COUNT and not video.cut_off and not video.damaged
    assert (np.ptp(np.diff(video.times[:-1])) > 100) == ("variable" in name)
    for index in [*np.random.default_rng(1).permutation(COUNT)[:100], *range(200, 140, -1), 0, COUNT - 1]:
        assert np.array_equal(video.read(int(index)), frames[index]), index


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.avi", "XVID"), ("a.mpg", "PIM1")])
def test_a_cut_off_video_says_so_and_can_be_sought(tmp_path, name, codec):
    path = write(tmp_path / name, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5 + 1])
    video, frames = read_through(path)
    assert video.cut_off and 100 < len(frames) < COUNT
    for index in (len(frames) - 1, 50, 3):
        assert np.array_equal(video.read(index), frames[index])
