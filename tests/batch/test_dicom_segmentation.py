import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from layouts import save_dicom
from PIL import Image
from stand_in import HEIGHT, WIDTH


@pytest.fixture
def written(segment, photographs, out):
    identifiers = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4", "Modality": "OP"}
    pixels = np.array(Image.open(photographs / "a.png"))
    save_dicom(photographs / "a.dcm", pixels, ImageLaterality="R", **identifiers)
    assert segment(photographs, "--format", "dicom") == 0
    return out / "images/a.dcm/segmentation.dcm"


def test_it_holds_the_masks_and_refers_to_its_image(written, photographs, out):
    segmentation, image = map(pydicom.dcmread, (written, photographs / "a.dcm"))
    assert (segmentation.PatientID, segmentation.StudyInstanceUID) == ("Roe-17", "1.2.3")
    (reference,) = segmentation.ReferencedSeriesSequence[0].ReferencedInstanceSequence
    assert reference.ReferencedSOPInstanceUID == image.SOPInstanceUID

    labels = [each.SegmentLabel for each in segmentation.SegmentSequence]
    frames = segmentation.pixel_array.reshape(len(labels), HEIGHT, WIDTH)
    lesions = np.array(Image.open(written.with_name("lesions.png")))
    assert np.array_equal(frames[labels.index("microaneurysms")], lesions == 3)
    assert frames[labels.index("vessels")].sum() == 5 * 120
    assert [
        path for path in out.rglob("*.*") if path.is_file() and b"Roe" in path.read_bytes()
    ] == [written]
    assert not (out / "images/a.png/segmentation.dcm").exists()


def test_a_validator_finds_no_error(written):
    if shutil.which("dciodvfy") is None:
        pytest.skip("there is no dciodvfy (Debian's dicom3tools) on PATH")
    report = subprocess.run(["dciodvfy", written], capture_output=True, text=True).stderr
    assert "Segmentation" in report
    assert [line for line in report.splitlines() if line.startswith("Error")] == []
