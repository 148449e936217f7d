"""Two dyes that may overlap, spilt on a fundus."""

import json

import cv2
import numpy as np
from PIL import Image

from retina_monai.datasets.demo import builtin_photograph
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.write import write_label_map
from retina_monai.shipped import bundle_folder
from retina_monai.tasks import Category, Task
from retina_monai.tasks.columns import Column
from retina_monai.training.workflow import run_recipe


class Dyes(Task):
    name = "dyes"
    classes = ("green", "blue")
    categories = (
        Category("green", "green dye", (0, 200, 0), "shade"),
        Category("blue", "blue dye", (0, 0, 200)),
        Category("mixed", "both dyes", (0, 200, 200), "shade", overlap=classes),
    )
    columns = (Column("mixed_px2", "square pixels", "Where both dyes lie"),)

    def measure(self, eye):
        return {"mixed_px2": np.count_nonzero(eye.found[self.name] == 3)}, []


TOY = Dyes()


def train_toy(root):
    """Write `root/data`, and return the folder of a short training on it."""
    eye = cv2.resize(
        read_photograph(builtin_photograph()).pixels, (512, 512), interpolation=cv2.INTER_AREA
    )
    (root / "data/images").mkdir(parents=True)
    for number in range(4):
        x, y = np.random.default_rng(number).integers(170, 300, 2).tolist()
        green, blue = (
            cv2.circle(np.zeros((512, 512), np.uint8), (x + dx, y), 26, 1, -1) for dx in (0, 28)
        )
        Image.fromarray(cv2.add(eye, np.dstack([0 * green, 70 * green, 70 * blue]))).save(
            root / f"data/images/{number}.png"
        )
        write_label_map(root / f"data/masks/dyes/{number}.png", green + 2 * blue, TOY.colours)
    recipe = json.loads((bundle_folder("subpixel_unet") / "configs/stage1.json").read_text())
    recipe |= {"name": "dyes", "classes": list(TOY.classes), "dataset_dir": str(root / "data")}
    recipe |= {"output_dir": str(root / "run"), "shares": {}, "diameter": 128, "crop_size": 64}
    recipe |= {
        "epochs": 1,
        "steps_per_epoch": 150,
        "learning_rate": 0.02,
        "transforms": ["@load", "@crop", "@to_input"],
    }
    recipe["network_def"]["widths"] = [16, 16]
    recipe["crop"]["focus"] = 0.8
    return run_recipe(recipe)
