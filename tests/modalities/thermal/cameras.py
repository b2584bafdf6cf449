"""Writes the cameras' files from known temperatures."""

import struct

import cv2
import imagecodecs
import numpy as np

R1, B, F, OFFSET, R2 = 15000.0, 1400.0, 1.0, -6000, 0.012


def radiance(celsius):
    return R1 / (R2 * (np.exp(B / (celsius + 273.15)) - F)) - OFFSET


def fff(celsius, order="<", png=None, stored_emissivity=0.98, seconds=0, photo=b""):
    """Skin at no distance in a room of 22 °C. `png` is None, "swapped", "standard" or "jpeg-ls"."""
    counts = (0.98 * radiance(celsius) + 0.02 * radiance(22)).round().astype(np.uint16)
    pixels = counts.astype(f"{order}u2").tobytes()
    if png == "jpeg-ls":
        pixels = bytes(imagecodecs.jpegls_encode(counts))
    elif png:
        pixels = cv2.imencode(".png", counts.byteswap() if png == "swapped" else counts)[1].tobytes()
    raw = struct.pack(f"{order}3H26x", 2, *counts.shape[::-1]) + pixels
    camera = bytearray(0x390)
    struct.pack_into(f"{order}H", camera, 0, 2)
    struct.pack_into(f"{order}8f", camera, 0x20, stored_emissivity, 0, 295.15, 295.15, 295.15, 1, 0, 0.5)
    struct.pack_into(f"{order}3f", camera, 0x58, R1, B, F)
    struct.pack_into(f"{order}5f", camera, 0x70, 0.006569, 0.01262, -0.002276, -0.00667, 1.9)
    struct.pack_into(f"{order}if", camera, 0x308, OFFSET, R2)
    struct.pack_into(f"{order}II", camera, 0x384, 1_600_000_000 + int(seconds), round(seconds % 1 * 1000))
    camera[0xD4:0xDC] = b"FLIR E00"
    index, body = b"", b""
    for kind, record in ((32, camera), (1, raw), (14 * bool(photo), bytes(32) + photo if photo else b"")):
        index += struct.pack(">H10xII12x", kind, 160 + len(body), len(record))
        body += record
    return struct.pack(">4s16x3I32x", b"FFF\0", 100, 64, 3) + index + body


def flir_jpeg(*given, **named):
    block = fff(*given, **named)
    parts = [block[start : start + 3000] for start in range(0, len(block), 3000)]
    segments = b"".join(
        b"\xff\xe1" + struct.pack(">H6sBB", len(part) + 10, b"FLIR\0\x01", number, len(parts) - 1) + part
        for number, part in enumerate(parts)
    )
    return b"\xff\xd8" + segments + cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()[2:]


def irb(celsius, compression=0, interval=0):
    """A picture, or frames."""
    frames = celsius.reshape(-1, *celsius.shape[-2:])
    blocks, images, start = struct.pack("<I8xII12x", 2, 0, 0), b"", 96 + 32 * len(frames)
    for number, frame in enumerate(frames):
        image = bytearray(1728)
        struct.pack_into("<4H", image, 0, 2, compression, *frame.shape[::-1])
        struct.pack_into("<256f", image, 60, *(200 + np.arange(256)))
        struct.pack_into("<d", image, 1624, 44_000 + number * interval / 86_400)
        image += ((frame + 73.15) * 256).round().astype("<u2").tobytes()
        blocks += struct.pack("<I8xII12x", 1, start + len(images), len(image))
        images += image
    return struct.pack("<5s20xII31x", b"\xffIRB\0", 64, 1 + len(frames)) + blocks + images


def rows_of(values, separator=",", decimal=".", end=""):
    return [separator.join(f"{value:.3f}".replace(".", decimal) for value in row) + end for row in values]


def irbis_text(celsius, time="12:00:00"):
    height, width = celsius.shape
    header = f"[Settings]\nImageWidth={width}\nImageHeight={height}\nShotRange=15,00;35,00\nTempUnit=°C\n\n"
    header += f"[Parameter]\nRecDate=13.04.2021\nRecTime={time}\n\n[Data]\n"
    return (header + "\n".join(rows_of(celsius, "\t", ",", "\t"))).replace("\n", "\r\n").encode("cp1252")
