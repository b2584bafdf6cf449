"""One folder for each tab, and the list of them."""

from medseg_gui.core.contract import AnyModality
from medseg_gui.modalities import capsule, cardiac, cytometry, images, tables, thermal

MODALITIES: tuple[AnyModality, ...] = (
    cardiac.MODALITY,
    cytometry.MODALITY,
    tables.MODALITY,
    images.MODALITY,
    thermal.MODALITY,
    capsule.MODALITY,
)
