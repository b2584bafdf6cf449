"""Getting a network's weights. This is the only code in MedSeg that opens a network connection."""

import http.client
import os
import shutil
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from medseg_gui.core.errors import UserError
from medseg_gui.core.files import blaming, locked, replacing
from medseg_gui.core.fingerprints import file_hash
from medseg_gui.core.progress import Progress
from medseg_gui.networks.catalogue import Network, networks_folder

_CHUNK_BYTES = 2**18
_PATIENCE_SECONDS = 60
_FOLDER_DEPTH = 5  # As deep as a hub's own cache keeps its files.


def install(
    network: Network, progress: Progress, source: Path | None = None, into: Path | None = None
) -> Path:
    """Download the weights, or copy them from the folder `source`. A download that stopped goes on."""
    folder = into or networks_folder()
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / network.file_name
    with locked(folder / ".installing.lock", progress):
        if is_intact(network, target):
            return target
        if source:
            found = _find(network, source, progress)
            with replacing(target) as temporary:
                shutil.copyfile(found, temporary)
            return target
        part = folder / f".{network.file_name}.part"
        with blaming(target):
            _download(network, part, progress)
        if not is_intact(network, part):
            part.unlink()
            raise UserError(f"What was downloaded is not {network.title}: its checksum differs. Try again.")
        return part.replace(target)


def remove(network: Network) -> bool:
    """Whether the user had a copy."""
    folder = networks_folder()
    (folder / f".{network.file_name}.part").unlink(missing_ok=True)
    existed = (folder / network.file_name).exists()
    (folder / network.file_name).unlink(missing_ok=True)
    return existed


def is_intact(network: Network, path: Path) -> bool:
    return path.is_file() and path.stat().st_size == network.size and file_hash(path) == network.sha256


def _find(network: Network, folder: Path, progress: Progress) -> Path:
    """By its content, so that a copy saved under any name serves."""
    for depth in range(_FOLDER_DEPTH):
        for path in folder.glob("*/" * depth + "*.safetensors"):
            progress.check()
            if is_intact(network, path):
                return path
    raise UserError(
        f"it does not hold {network.title}. Copy model.safetensors into it from "
        f"huggingface.co/{network.repository}, on a computer that is online.",
        folder,
    )


def _download(network: Network, part: Path, progress: Progress) -> None:
    have = part.stat().st_size if part.exists() else 0
    if have >= network.size:
        return
    with part.open("ab") as stream:
        for offset, chunk in _chunks(network, have):
            if offset != stream.tell():
                stream.truncate(offset)  # The server has started again from the beginning.
                stream.seek(offset)
            stream.write(chunk)
            progress.update(
                stream.tell() / network.size, f"{stream.tell() / 1e6:.0f} of {network.megabytes} MB"
            )


def _chunks(network: Network, start: int) -> Iterator[tuple[int, bytes]]:
    """Each with its place in the file. `HF_ENDPOINT` names a mirror, as it does for other programs."""
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    address = f"{hub}/{network.repository}/resolve/main/model.safetensors"
    request = urllib.request.Request(address, headers={"Range": f"bytes={start}-"} if start else {})
    try:
        with urllib.request.urlopen(request, timeout=_PATIENCE_SECONDS) as response:
            offset = start if response.status == http.HTTPStatus.PARTIAL_CONTENT else 0
            while offset < network.size:
                if not (chunk := response.read(_CHUNK_BYTES)):
                    raise ConnectionError("the connection closed early")
                yield offset, chunk
                offset += len(chunk)
    except (OSError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise UserError(
            f"{network.title} could not be downloaded ({cause}). Try again, which goes on where "
            "this stopped, or install it from a folder."
        ) from error
