"""The networks that MedSeg can use, and where their weights are kept. Nothing heavy is imported."""

import os
from dataclasses import dataclass
from pathlib import Path

from medseg_gui.core.folders import shipped, user_folder


@dataclass(frozen=True)
class Network:
    name: str
    title: str
    purpose: str
    repository: str
    """Its makers' own, on huggingface.co."""
    size: int
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.name}.safetensors"

    @property
    def megabytes(self) -> int:
        return round(self.size / 1e6)

    @property
    def weights(self) -> Path | None:
        """The user's own copy, or the one that came with the desktop application."""
        places = (networks_folder() / self.file_name, shipped("resources") / "networks" / self.file_name)
        return next((path for path in places if path.is_file()), None)

    @property
    def is_installed(self) -> bool:
        return self.weights is not None


SAM = Network(
    "sam2.1-hiera-tiny",
    "SAM 2.1 tiny",
    "outlines what you click on, in Images and Thermal",
    "facebook/sam2.1-hiera-tiny",
    155_908_064,
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DINO = Network(
    "dinov2-small",
    "DINOv2 small",
    "tells the organs apart, in Capsule",
    "facebook/dinov2-small",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
NETWORKS = (SAM, DINO)


def networks_folder() -> Path:
    """`MEDSEG_NETWORKS` moves it, to a folder that several users share, say."""
    chosen = os.environ.get("MEDSEG_NETWORKS")
    return Path(chosen) if chosen else user_folder() / "networks"
