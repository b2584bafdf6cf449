import os
import shutil
import struct
import sys
import zipfile

import cv2
import h5py
import numpy as np
import pytest
import scipy.io
import tifffile

from medseg_gui.core.contract import Fit
from medseg_gui.core.errors import SourceChanged
from medseg_gui.core.progress import Progress
from medseg_gui.modalities.cardiac import MODALITY, readers
from medseg_gui.modalities.cardiac.readers import load


def write_folder(path, frames):
    path.mkdir()
    for index, frame in enumerate(frames):
        cv2.imwrite(str(path / f"{index}.png"), frame)


def write_zip(path, frames):
    with zipfile.ZipFile(path, "w") as archive:
        for index, frame in enumerate(frames):
            archive.writestr(f"movie/F_{index}.TIF", cv2.imencode(".tif", frame)[1].tobytes())
        archive.writestr("__MACOSX/movie/._F_1.TIF", b"junk")


def write_mat73(path, frames):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["images1"] = frames.transpose(0, 2, 1)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")


def write_pages(path, frames):
    with tifffile.TiffWriter(path) as writer:
        for frame in frames:
            writer.write(frame)


def write_video(path, frames):
    codec = cv2.VideoWriter_fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path), codec, 25, frames.shape[:0:-1], False)
    for frame in frames:
        writer.write((frame >> 4).astype(np.uint8))
    writer.release()


LOSSLESS = {
    "plain.tif": tifffile.imwrite,
    "imagej.tif": lambda path, frames: tifffile.imwrite(path, frames, imagej=True),
    "one_directory.tif": lambda path, frames: tifffile.imwrite(path, frames, imagej=True, truncate=True),
    "big.tif": lambda path, frames: tifffile.imwrite(path, frames, bigtiff=True, byteorder=">"),
    "deflated.tif": lambda path, frames: tifffile.imwrite(path, frames, compression="zlib"),
    "lzw.tif": lambda path, frames: cv2.imwritemulti(str(path), list(frames)),
    "page_by_page.tif": write_pages,
    "misnamed.dat": tifffile.imwrite,
    "folder": write_folder,
    "frames.zip": write_zip,
    "v5.mat": lambda path, frames: scipy.io.savemat(path, {"images1": frames.transpose(1, 2, 0), "rate": 1}),
    "time_first.mat": lambda path, frames: scipy.io.savemat(path, {"movie": frames}),
    "v73.mat": write_mat73,
    "movie.npy": np.save,
    "time_last.npy": lambda path, frames: np.save(path, frames.transpose(1, 2, 0)),
}
WRITERS = LOSSLESS | {"video.avi": write_video, "video.mp4": write_video}


@pytest.mark.parametrize("name", LOSSLESS)
def test_every_lossless_format_gives_the_same_frames(name, frames, tmp_path):
    LOSSLESS[name](tmp_path / name, frames)
    movie = load(tmp_path / name, Progress())
    assert np.array_equal(movie.channels[0], frames)
    assert movie.fps is None


@pytest.mark.parametrize("name", ["video.avi", "video.mp4"])
def test_a_video_is_masked_and_its_playback_rate_ignored(name, heart, frames, tmp_path, medseg):
    write_video(tmp_path / name, frames)
    np.save(tmp_path / "mask.npy", heart.mask())
    result = medseg("cardiac", tmp_path / name, "--reference", tmp_path / "mask.npy")
    assert (result["frames"], result["fps"], result["time_unit"]) == (len(frames), None, "frames")
    assert result["agreement"]["dice"] > 0.95


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"folder"}))
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_cut_off_file_is_refused(name, share, frames, tmp_path, refusal):
    path = tmp_path / name
    WRITERS[name](path, frames)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    line = refusal("cardiac", path)
    assert name in line and "cut off" in line


def test_single_constant_and_mixed_frames_are_refused(frames, tmp_path, refusal):
    tifffile.imwrite(tmp_path / "one.tif", frames[0])
    assert "single frame" in refusal("cardiac", tmp_path / "one.tif")
    tifffile.imwrite(tmp_path / "same.tif", frames[[0] * 20])
    assert "constant" in refusal("cardiac", tmp_path / "same.tif")
    mixed = [*frames[:20], frames[20, :30], *frames[21:30]]
    write_folder(tmp_path / "mixed", mixed)
    assert "20.png is 64 × 30" in refusal("cardiac", tmp_path / "mixed")
    write_pages(tmp_path / "mixed.tif", mixed)
    assert "page 21" in refusal("cardiac", tmp_path / "mixed.tif")


def test_imagej_frame_interval_is_the_rate_but_its_playback_rate_is_not(frames, tmp_path):
    for metadata, fps in (({"finterval": 2, "tunit": "ms"}, 500), ({"fps": 25}, None)):
        tifffile.imwrite(tmp_path / f"{fps}.tif", frames, imagej=True, metadata={"axes": "TYX", **metadata})
        assert load(tmp_path / f"{fps}.tif", Progress()).fps == fps


def write_ultima(folder, differences, background, dual):
    blocks = [f"rec({index}).rsd" for index in range(len(differences) // 16)]
    lines = [
        "//x=128/y=100/lskp=20/rskp=8/blk=16",
        "sample_time=  2.0msec",
        f"dual_cam={dual}",
        "Data-File-List",
    ]
    (folder / "rec.rsh").write_text("\r\n".join([*lines, "rec.rsm", *blocks]))
    background.tofile(folder / "rec.rsm")
    for name, block in zip(blocks, np.split(differences, len(blocks)), strict=True):
        block.tofile(folder / name)


@pytest.mark.parametrize("dual", [0, 4])
def test_ultima_frames_are_background_plus_difference(dual, tmp_path, refusal):
    random = np.random.default_rng(0)
    background = random.integers(1000, 9000, (100, 128)).astype("<i2")
    differences = random.integers(-50, 50, (32, 100, 128)).astype("<i2")
    write_ultima(tmp_path, differences, background, dual)
    expected = (differences + background)[:, :, 20:120]
    for dropped in ("rec.rsh", "rec(1).rsd"):
        movie = load(tmp_path / dropped, Progress())
        assert movie.fps == 500
        assert np.array_equal(movie.channel(2 if dual else 1), expected[1::2] if dual else expected)
    (tmp_path / "rec(1).rsd").write_bytes(b"12")
    assert "exactly 16 frames" in refusal("cardiac", tmp_path / "rec.rsh")


@pytest.mark.parametrize("offset", [970, 972])
def test_gsd_is_read_only_where_its_sizes_add_up(offset, tmp_path, refusal):
    stored = np.random.default_rng(0).integers(-500, 500, (21, 12, 16)).astype("<i2")
    content = (bytes(256) + struct.pack("<6h", 16, 12, 2, 1, 10, 8)).ljust(offset, b"\0") + stored.tobytes()
    (tmp_path / "rec.gsh").write_text("Frame size : 20\nSampling time : 0.5 msec\n")
    (tmp_path / "rec.gsd").write_bytes(content)
    movie = load(tmp_path / "rec.gsh", Progress())
    assert movie.fps == 2000
    assert np.array_equal(movie.channels[0], (stored[1:] + stored[0])[:, 1:9, 2:12])
    (tmp_path / "rec.gsd").write_bytes(content[:-100])
    assert "does not match" in refusal("cardiac", tmp_path / "rec.gsd")


@pytest.mark.real_data
def test_real_headers(data, stack, refusal):
    assert "rhrd0214-013(0).rsd is missing" in refusal("cardiac", data / "cardiac" / "rhrd0214-013.rsh")
    assert "single frame" in refusal("cardiac", data / "cardiac" / "kairosight_pig_Ca_frame.tif")
    shutil.copy(data / "cardiac" / "02-250_Vm.pcoraw.rec", stack.with_suffix(".pcoraw.rec"))
    assert load(stack, Progress()).fps == 500


@pytest.mark.parametrize(
    ("interval", "unit"),
    [(2000, "\\u00B5s"), (2000, "usec"), (0.002, "seconds"), (2, "msec"), (2, "Milliseconds")],
)
def test_every_spelling_of_a_time_unit_gives_the_rate(interval, unit, frames, tmp_path):
    stated = {"axes": "TYX", "finterval": interval, "tunit": unit, "unit": "mm"}
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, resolution=(8, 8), metadata=stated)
    recording = load(tmp_path / "a.tif", Progress())
    assert (recording.fps, recording.pixel_size) == pytest.approx((500, 125))


@pytest.mark.parametrize(
    "timing",
    [{"TimeIncrement": 2, "TimeIncrementUnit": "ms"}, {"Plane": {"DeltaT": list(np.arange(256) / 500)}}],
)
def test_ome_gives_rate_and_pixel_size(timing, frames, tmp_path):
    tifffile.imwrite(tmp_path / "a.ome.tif", frames, metadata={"axes": "TYX", "PhysicalSizeX": 80, **timing})
    recording = load(tmp_path / "a.ome.tif", Progress())
    assert (recording.fps, recording.pixel_size) == pytest.approx((500, 80))


@pytest.mark.parametrize(
    ("name", "value", "fps"), [("frequency", 1000, 1000), ("frequency", 5, None), ("fps", 30, 30)]
)
def test_a_mat_file_gives_a_movie_inside_a_struct_and_its_rate(name, value, fps, frames, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"rec": {"data": frames.transpose(1, 2, 0), name: value}})
    recording = load(tmp_path / "a.mat", Progress())
    assert np.array_equal(recording.channels[0], frames) and recording.fps == fps


def write_named_channels(pattern):
    def write(path, pair):
        path.mkdir()
        for channel, word in enumerate(("Ca", "Vm")):
            for index, frame in enumerate(pair[:, channel]):
                cv2.imwrite(str(path / pattern.format(channel=channel + 1, word=word, index=index)), frame)

    return write


TWO_CHANNELS = {
    "imagej.tif": lambda path, pair: tifffile.imwrite(path, pair, imagej=True, metadata={"axes": "TCYX"}),
    "a.ome.tif": lambda path, pair: tifffile.imwrite(path, pair.swapaxes(0, 1), metadata={"axes": "CTYX"}),
    "in_turns.tif": lambda path, pair: tifffile.imwrite(path, pair.reshape(-1, *pair.shape[2:])),
    "pair.npy": np.save,
    "rhythm.mat": lambda path, pair: scipy.io.savemat(
        path, {"cmosData": pair[:, 0].transpose(1, 2, 0), "cmosData2": pair[:, 1].transpose(1, 2, 0)}
    ),
    "channel_first": write_named_channels("run_Ch{channel}_{index:04}.png"),
    "channel_last": write_named_channels("t{index:04}_{channel}.png"),
    "words": write_named_channels("{word}_{index}.png"),
}


@pytest.mark.parametrize("name", TWO_CHANNELS)
def test_two_channels_are_kept_apart(name, frames, tmp_path):
    pair = np.stack([frames[:64], frames[:64] // 2], axis=1)
    TWO_CHANNELS[name](tmp_path / name, pair)
    recording = load(tmp_path / name, Progress())
    assert np.array_equal(np.stack(recording.channels, axis=1), pair)
    assert recording.takes_turns == (name == "in_turns.tif")


def test_channels_without_time_are_not_a_movie(frames, tmp_path):
    for axes, stack, fit in (
        ("CYX", frames[:2], Fit.NAME_ONLY),
        ("TCYX", frames.reshape(-1, 2, 48, 64), Fit.LIKELY),
    ):
        tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": axes})
        assert MODALITY.recognise(tmp_path / "a.tif") == fit


def test_stacks_are_joined_only_if_they_continue_one_another(frames, tmp_path):
    for index, part in enumerate(np.split(frames, 4)):
        tifffile.imwrite(tmp_path / f"run_{index}.tif", part)
    assert MODALITY.expand(tmp_path) == [tmp_path]
    assert np.array_equal(load(tmp_path, Progress()).channels[0], frames)
    tifffile.imwrite(tmp_path / "run_2.tif", frames[:64, ::-1])
    assert len(MODALITY.expand(tmp_path)) == 4


def test_a_split_ome_recording_is_read_whole_from_any_part(frames, tmp_path, refusal):
    names = ["run.ome.tif", "run_1.ome.tif"]
    blocks = "".join(
        f'<TiffData FirstT="{128 * n}" IFD="0" PlaneCount="128">'
        f'<UUID FileName="{name}">urn:uuid:{n}</UUID></TiffData>'
        for n, name in enumerate(names)
    )
    for n, name in enumerate(names):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{n}">'
            '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" '
            'SizeX="64" SizeY="48" '
            f'SizeC="1" SizeZ="1" SizeT="256"><Channel ID="Channel:0:0"/>{blocks}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / name, frames[128 * n : 128 * (n + 1)], description=xml, metadata=None)
    assert MODALITY.expand(tmp_path) == [tmp_path / names[0]]
    assert np.array_equal(load(tmp_path / names[1], Progress()).channels[0], frames)
    (tmp_path / names[1]).unlink()
    assert "run_1.ome.tif is missing" in refusal("cardiac", tmp_path / names[0])


def test_a_sixteen_bit_video_keeps_its_values(frames, tmp_path):
    options = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    codec = cv2.VideoWriter_fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.CAP_FFMPEG, codec, 25, (64, 48), options)
    for frame in frames:
        writer.write(frame)
    writer.release()
    assert np.array_equal(load(tmp_path / "a.avi", Progress()).channels[0], frames)


@pytest.mark.parametrize("name", ["plain.tif", "big.tif", "page_by_page.tif", "movie.npy"])
def test_a_large_movie_stays_on_disk_and_notices_a_change(name, frames, tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "_HELD_BYTES", 0)
    LOSSLESS[name](tmp_path / name, frames)
    (stored,) = load(tmp_path / name, Progress()).channels
    for which in (7, slice(3, 200, 9), np.array([255, 0])):
        assert np.array_equal(stored[which], frames[which])
    LOSSLESS[name](tmp_path / name, frames[:20])
    for which in (7, 200):
        with pytest.raises(SourceChanged):
            stored[which]


@pytest.mark.parametrize("name", ["plain.tif", "lzw.tif", "folder", "v5.mat", "v73.mat", "movie.npy"])
def test_an_unusual_name_opens_and_exports(name, frames, tmp_path, medseg):
    """On Linux one that is not UTF-8, and elsewhere one outside any code page."""
    unusual = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café 患者 γδ"
    LOSSLESS[name](tmp_path / name, frames[:40])
    path = (tmp_path / name).rename(tmp_path / (unusual + name))
    assert medseg("cardiac", path, "--out", tmp_path / unusual)["frames"] == 40
