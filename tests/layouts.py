"""Small drawn data sets with the publishers' names, formats and modes.

Each ``write_<set>(folder)`` fills ``folder`` and returns it. Every set has photographs in all of
its splits, and every class occurs in each split.
"""

import gzip
from functools import cache

import numpy as np
import pydicom
from PIL import Image
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from retina_monai.datasets.synthetic import draw_eye
from retina_monai.tasks.lesions import LESIONS

SHAPE = (144, 176)


@cache
def eye(seed, shape=SHAPE):
    """The pixels and masks that the writers use for the photograph with this number."""
    return draw_eye(seed, shape)


def save(path, picture, mode=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    (image.convert(mode) if mode else image).save(path, **options)
    return path


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def lesion_map(masks):
    return sum(value * masks[name] for value, name in enumerate(LESIONS, 1)).astype(np.uint8)


def write_idrid(folder):
    root = folder / "A. Segmentation"
    subfolders = {
        "MA": "1. Microaneurysms",
        "HE": "2. Haemorrhages",
        "EX": "3. Hard Exudates",
        "SE": "4. Soft Exudates",
        "OD": "5. Optic Disc",
    }
    for number in (1, 2, 3, 5, 55, 81):
        part = "a. Training Set" if number <= 54 else "b. Testing Set"
        pixels, masks = eye(number)
        save(root / "1. Original Images" / part / f"IDRiD_{number:02}.jpg", pixels, quality=95)
        for code, subfolder in subfolders.items():
            if (number, code) == (2, "SE"):  # an absent lesion has no file
                continue
            mask = masks["disc" if code == "OD" else code.lower()]
            save(
                root.joinpath("2. All Segmentation Groundtruths", part, subfolder)
                / f"IDRiD_{number:02}_{code}.tif",
                with_palette(mask, [(0, 0, 0), (255, 0, 0)]),
                mode="RGBA" if (number, code) == (81, "EX") else None,
            )
    return folder


def write_idrid_graded(folder):
    rows = ["image,dr_grade,dme_risk,disc_x,disc_y,fovea_x,fovea_y,split"]
    for number, split in enumerate(["train"] * 4 + ["validation"] * 2 + ["test"] * 2, start=1):
        grade = 0 if number % 2 else 3
        pixels, masks = draw_eye(number, SHAPE, healthy=grade == 0)
        save(folder / "images" / f"IDRiD_{number:03}.jpg", pixels, quality=95)
        y, x = np.argwhere(masks["disc"]).mean(axis=0)
        fovea_x = SHAPE[1] / 2 - (x - SHAPE[1] / 2) * 0.15 / 0.55
        cells = [grade, grade // 2, *np.round([x, y, fovea_x, SHAPE[0] / 2], 1), split]
        rows.append(",".join([f"IDRiD_{number:03}.jpg", *map(str, cells)]))
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
    return folder


def write_ddr(folder):
    for number, part in enumerate(["train", "train", "train", "valid", "test"]):
        pixels, masks = eye(number, (144, 176 - 16 * (number % 2)))
        root, name = folder / "lesion_segmentation" / part, f"007-{number:04}-100"
        save(root / "image" / f"{name}.jpg", pixels, quality=95)
        labels = root / ("segmentation label" if part == "valid" else "label")
        for kind in LESIONS:
            absent = (number, kind) == (1, "se")
            save(labels / kind.upper() / f"{name}.tif", masks[kind] & (not absent), "L")
    return folder


def write_drive(folder):
    for number in (1, 2, 21, 22, 23, 26):
        part = "test" if number <= 20 else "training"
        pixels, masks = eye(number, SHAPE[::-1])
        root, name = folder / part, f"{number:02}"
        save(root / "images" / f"{name}_{part}.tif", pixels, compression="tiff_lzw")
        save(root / "mask" / f"{name}_{part}_mask.gif", pixels.any(axis=2), "L")
        save(root / "1st_manual" / f"{name}_manual1.gif", masks["vessels"], "L")
        if part == "test":
            second = with_palette(~_second_opinion(masks), [(252, 254, 252), (4, 2, 4)])
            save(root / "2nd_manual" / f"{name}_manual2.gif", second)
    return folder


def write_stare(folder):
    for number in (1, 2, 44, 82, 255, 324):
        pixels, masks = eye(number)
        name = f"im{number:04}"
        paths = [
            save(folder / "stare-images" / f"{name}.ppm", pixels),
            save(folder / "labels-ah" / f"{name}.ah.ppm", masks["vessels"], "L"),
            save(folder / "labels-vk" / f"{name}.vk.ppm", _second_opinion(masks), "L"),
        ]
        for path in paths if number in (2, 324) else []:
            path.with_suffix(".ppm.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    return folder


def write_flat_stare(folder):
    """The three archives, unpacked into one folder."""
    for part in list(write_stare(folder).iterdir()):
        for path in list(part.iterdir()):
            path.move_into(folder)
        part.rmdir()
    return folder


def write_fives(folder):
    root = folder / "FIVES A Fundus Image Dataset for AI-based Vessel Segmentation"
    for split, kinds, first_seed in (("train", "ADGN", 0), ("test", "ADGN", 10)):
        for number, kind in enumerate(kinds, start=1):
            pixels, masks = eye(first_seed + number)
            save(root / split / "Original" / f"{number}_{kind}.png", pixels)
            save(root / split / "Ground truth" / f"{number}_{kind}.png", masks["vessels"], "RGB")
    (root / "train/Original/Thumbs.db").write_bytes(b"thumbnails")
    return folder


def write_chase(folder):
    for child in (1, 2, 5, 11):
        for offset, side in enumerate("LR"):
            pixels, masks = eye(2 * child + offset)
            name = f"Image_{child:02}{side}"
            save(folder / f"{name}.jpg", pixels, quality=95)
            save(folder / f"{name}_1stHO.png", masks["vessels"])
            save(folder / f"{name}_2ndHO.png", _second_opinion(masks))
    return folder


def write_hrf(folder):
    for number in (1, 5, 6):
        for offset, (kind, extension) in enumerate([("dr", "JPG"), ("g", "jpg"), ("h", "jpg")]):
            pixels, masks = eye(3 * number + offset)
            name = f"{number:02}_{kind}"
            save(folder / "images" / f"{name}.{extension}", pixels, quality=95)
            save(folder / "manual1" / f"{name}.tif", masks["vessels"], "L")
            save(folder / "mask" / f"{name}_mask.tif", pixels.any(axis=2), "RGB")
    return folder


def write_hrf_av(folder):
    """HRF with its artery and vein masks: the vessels' left half is red and the right blue."""
    write_hrf(folder)
    for name in ("06_h", "10_g"):
        pixels, masks = eye(int(name[:2]))
        save(folder / "images" / f"{name}.jpg", pixels)
        save(folder / "manual1" / f"{name}.tif", masks["vessels"])
        colours = np.where(np.arange(SHAPE[1])[:, None] < SHAPE[1] / 2, (255, 0, 0), (0, 0, 255))
        painted = (masks["vessels"][..., None] * colours).astype(np.uint8)
        save(folder.with_name("HRF_AV") / f"{name}_AVmanual.png", painted)
    return folder.with_name("HRF_AV")


def write_deepdrid(folder):
    rows = ["image,split,gradable,clarity"]
    for number, split in enumerate(["train", "train", "validation", "validation"]):
        save(folder / "images" / f"{number}_l1.jpg", eye(number)[0])
        rows.append(f"{number}_l1.jpg,{split},{number % 2},{2 + 8 * (number % 2)}")
    (folder / "quality.csv").write_text("\n".join(rows))
    return folder


def write_plain_vessels(folder):
    """Has no test split."""
    for number in range(6):
        pixels, masks = eye(number)
        save(folder / "images" / f"eye{number}.png", pixels)
        save(folder / "masks" / f"eye{number}.png", masks["vessels"], "L")
    return folder


def write_plain_lesions(folder):
    """Has no test split."""
    for number in range(6):
        pixels, masks = eye(number)
        save(folder / "images" / f"eye{number}.png", pixels)
        save(folder / "masks" / f"eye{number}.png", lesion_map(masks))
    return folder


def _second_opinion(masks):
    return masks["vessels"] & ~masks["disc"]


LESION_LAYOUTS = (write_idrid, write_ddr, write_plain_lesions)
VESSEL_LAYOUTS = (write_drive, write_stare, write_chase, write_hrf, write_plain_vessels)


def save_dicom(path, pixels, colour="RGB", jpeg=None, syntax=pydicom.uid.JPEGBaseline8Bit, **tags):
    """``jpeg`` is the encoded file that takes the place of the pixels."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName, dataset.PatientID = "Roe^Jane", "Roe-17"
    if colour == "YBR_FULL":
        pixels = convert_color_space(pixels, "RGB", colour)
    dataset.set_pixel_data(pixels, "RGB", 8)
    dataset.PhotometricInterpretation = colour
    if jpeg:
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.PixelData = encapsulate([jpeg])
        dataset["PixelData"].VR = "OB"
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)
    return path
