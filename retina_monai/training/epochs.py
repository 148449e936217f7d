"""Handlers that let a training stop after any epoch and go on as if it had not."""

import time

import numpy as np
import torch
from ignite.engine import Engine, Events
from monai.transforms import Compose

from retina_monai.training.devices import from_first_process, rank


class SeedHandler:
    """Derive all randomness of an epoch from the seed, the epoch's number and the process's."""

    def __init__(self, seed: int, transform: Compose) -> None:
        self.seed = seed
        self.transform = transform

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_STARTED, self)

    def __call__(self, engine: Engine) -> None:
        entropy = np.random.SeedSequence([self.seed, engine.state.epoch, rank()])
        seed = int(entropy.generate_state(1)[0])
        torch.manual_seed(seed)
        self.transform.set_random_state(seed)
        # A fresh iterator now, or the first epoch after resuming would draw in another order.
        assert engine.state.dataloader is not None
        engine.set_data(engine.state.dataloader)


class TimeBudgetHandler:
    """Pause when another epoch would overrun ``minutes``; None never pauses. Attach it last."""

    def __init__(self, minutes: float | None) -> None:
        self.minutes = minutes
        self._started = self._epoch_started = time.monotonic()

    def attach(self, engine: Engine) -> None:
        if self.minutes is not None:
            engine.add_event_handler(Events.EPOCH_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        assert self.minutes is not None
        now = time.monotonic()
        next_end = now + (now - self._epoch_started)
        self._epoch_started = now
        if from_first_process(next_end - self._started > 60 * self.minutes):
            engine.terminate()
