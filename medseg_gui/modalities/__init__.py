"""One folder for each tab, and the list of them."""

from medseg_gui.core.contract import Modality
from medseg_gui.modalities import cardiac, images, tables, thermal

MODALITIES: tuple[Modality, ...] = (cardiac.MODALITY, tables.MODALITY, images.MODALITY, thermal.MODALITY)
