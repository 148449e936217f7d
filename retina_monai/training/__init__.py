"""The parts that the bundles' ``train.json`` files wire together."""

from retina_monai.inference.torch_runtime import default_device
from retina_monai.training.artery_vein_loss import ArteryVeinLoss
from retina_monai.training.checkpoints import CheckpointHandler
from retina_monai.training.data import TrainingData
from retina_monai.training.devices import (
    AutocastInferer,
    has_bfloat16,
    parallel,
    place,
    worker_context,
)
from retina_monai.training.entry import train
from retina_monai.training.epochs import SeedHandler, TimeBudgetHandler
from retina_monai.training.losses import (
    DiceBCELoss,
    SideOutputLoss,
    TwoBranchLoss,
    WeightedCrossEntropyLoss,
)
from retina_monai.training.metric import AveragePrecision
from retina_monai.training.progress import ProgressHandler
from retina_monai.training.pseudo_labels import Teacher, VesselLabeller
from retina_monai.training.regularisers import RegularisedVesselLoss
from retina_monai.training.tracking import TrackingHandler
from retina_monai.training.workflow import run_recipe

__all__ = [
    "ArteryVeinLoss",
    "AutocastInferer",
    "AveragePrecision",
    "CheckpointHandler",
    "DiceBCELoss",
    "ProgressHandler",
    "RegularisedVesselLoss",
    "SeedHandler",
    "SideOutputLoss",
    "Teacher",
    "TimeBudgetHandler",
    "TrackingHandler",
    "TrainingData",
    "TwoBranchLoss",
    "VesselLabeller",
    "WeightedCrossEntropyLoss",
    "default_device",
    "has_bfloat16",
    "parallel",
    "place",
    "run_recipe",
    "train",
    "worker_context",
]
