"""A pydicom plug-in for lossless JPEG, 12-bit JPEG, JPEG-LS and JPEG 2000 through imagecodecs."""

from functools import cache
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.pixels.decoders.base import get_decoder

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_SYNTAXES = (*_JPEG, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
DECODER_DEPENDENCIES = dict.fromkeys(_SYNTAXES, ("imagecodecs",))


def is_available(syntax: str) -> bool:
    return syntax in _SYNTAXES


@cache
def offer(syntax: uid.UID) -> None:
    """pydicom tries it after its own."""
    if is_available(syntax):
        get_decoder(syntax).add_plugin("medseg", (__name__, "decode_frame"))


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    import imagecodecs

    if runner.transfer_syntax in _JPEG:
        # The samples as they are stored: pydicom converts the colours.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(encoded, colorspace=space, outcolorspace=space)
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(encoded)
    else:
        values = imagecodecs.jpeg2k_decode(encoded)
    if values.shape == (3, runner.rows, runner.columns):
        values = np.moveaxis(values, 0, -1)
    runner.set_option("planar_configuration", 0)
    return bytes(values.astype(f"<u{runner.bits_allocated // 8}").tobytes())
