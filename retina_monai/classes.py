"""Names of the things that the models find."""

VESSELS = "vessels"

#: In the order of their values in ``lesions.png``, counting from 1.
LESIONS = ("ex", "he", "ma", "se")

LESION_NAMES = {
    "ex": "hard exudates",
    "he": "haemorrhages",
    "ma": "microaneurysms",
    "se": "soft exudates",
}
