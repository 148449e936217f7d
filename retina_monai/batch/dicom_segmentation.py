"""The masks of a DICOM photograph as a DICOM Segmentation, which carries its patient's identity."""

import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import highdicom
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from retina_monai import __version__
from retina_monai.atomic import atomic
from retina_monai.errors import InputError
from retina_monai.findings import Reported
from retina_monai.imaging.dicom import dicom_header
from retina_monai.imaging.formats import open_image_file
from retina_monai.tasks import TASKS, Category, categories

#: For the lesions that DICOM's own subset of SNOMED CT has no code for.
OWN_SCHEME = "99RETINAMONAI"
_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
#: These must be present in a Segmentation, but may be empty; anonymisers often drop them.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)


def write_segmentation(path: Path, source: Path, reported: Reported, is_corrected: bool) -> None:
    """Write a segment for each class that was measured. Nothing is written for other formats."""
    with open_image_file(source) as (file, kind):
        if kind != "dicom":
            return
        image = dicom_header(file)
    if missing := [keyword for keyword in _IDENTIFIERS if not image.get(keyword)]:
        raise InputError(f"A Segmentation must refer to its image, which has no {missing[0]}.")
    for keyword in _MAY_BE_EMPTY:
        setattr(image, keyword, image.get(keyword, ""))
    if not (segments := list(_segments(reported))):
        return
    planes = np.stack([mask for _, _, mask in segments], axis=-1)[None]
    # The same masks give the same file, so that a PACS does not collect copies.
    content = [image.SOPInstanceUID, hashlib.sha256(np.packbits(planes)).hexdigest()]
    with warnings.catch_warnings(action="ignore"):  # They quote the patient's name.
        segmentation = highdicom.seg.Segmentation(
            source_images=[_as_highdicom_expects(image)],
            pixel_array=planes,
            segmentation_type=highdicom.seg.SegmentationTypeValues.BINARY,
            segment_descriptions=[
                _describe(number, category, is_lesion, is_corrected)
                for number, (category, is_lesion, _) in enumerate(segments, start=1)
            ],
            series_instance_uid=generate_uid(entropy_srcs=["series", *content]),
            sop_instance_uid=generate_uid(entropy_srcs=["instance", *content]),
            series_number=900,
            instance_number=1,
            series_description="retina-monai, for research only",
            manufacturer="retina-monai",
            manufacturer_model_name="retina-monai",
            software_versions=__version__,
            device_serial_number="none",
            omit_empty_frames=False,
        )
    segmentation.PatientOrientation = image.get("PatientOrientation", "")
    with atomic(path) as temporary:
        segmentation.save_as(temporary, enforce_file_format=True)


def _as_highdicom_expects(image: Dataset) -> Dataset:
    """An ophthalmic photograph counts as multi-frame, but has no functional groups and no place."""
    image.pop("FrameOfReferenceUID", None)
    image.NumberOfFrames = 1
    shared = Dataset()
    shared.PixelMeasuresSequence = [measures := Dataset()]
    if image.get("PixelSpacing"):
        measures.PixelSpacing = image.PixelSpacing
    image.SharedFunctionalGroupsSequence = [shared]
    return image


def _segments(reported: Reported) -> Iterator[tuple[Category, bool, np.ndarray]]:
    for name, labels in reported.masks.items():
        task = TASKS[name]
        for kind in task.classes:
            if kind in task.values and kind not in reported.unmeasured:
                mask = np.logical_or.reduce([labels == value for value in task.values_of(kind)])
                yield categories()[kind], task.partial, mask


def _describe(
    number: int, category: Category, is_lesion: bool, is_corrected: bool
) -> highdicom.seg.SegmentDescription:
    own = Code(category.name.upper(), OWN_SCHEME, category.title.capitalize())
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=category.title,
        segmented_property_category=codes.SCT.MorphologicallyAbnormalStructure
        if is_lesion
        else codes.SCT.AnatomicalStructure,
        segmented_property_type=Code(category.snomed[0], "SCT", category.snomed[1])
        if category.snomed
        else own,
        algorithm_type="SEMIAUTOMATIC" if is_corrected else "AUTOMATIC",
        algorithm_identification=highdicom.AlgorithmIdentificationSequence(
            "retina-monai", codes.cid7162.ArtificialIntelligence, __version__
        ),
        anatomic_regions=[codes.SCT.Retina],
        display_color=highdicom.color.CIELabColor.from_rgb(*category.colour),
    )
