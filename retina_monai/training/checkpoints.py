"""The best weights so far, and everything that resuming needs."""

from pathlib import Path
from typing import Any

import torch
from ignite.engine import Engine, Events
from monai.engines import Evaluator
from torch import nn

from retina_monai.atomic import atomic
from retina_monai.errors import InputError
from retina_monai.training.devices import rank

BEST = "checkpoints/best.pt"
LAST = "checkpoints/last.pt"


class CheckpointHandler:
    """Write ``last.pt`` after every epoch and ``best.pt`` after a best validation; resume from it.

    Unlike MONAI's saver and loader it keeps the best score, so a resumed run cannot replace its
    best weights with worse ones. Attach it after validation and the schedule.
    """

    def __init__(
        self,
        folder: str,
        network: nn.Module,
        optimizer: torch.optim.Optimizer,
        lr_scheduler: torch.optim.lr_scheduler.LRScheduler,
        evaluator: Evaluator,
    ) -> None:
        self.folder = Path(folder)
        self.network = network
        self.parts: dict[str, Any] = {
            "network": network,
            "optimizer": optimizer,
            "lr_scheduler": lr_scheduler,
        }
        self.evaluator = evaluator

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self.restore)
        if rank() == 0:
            # Also before the first epoch, so that resuming never needs the starting weights.
            engine.add_event_handler(Events.STARTED, self._write_last)
            engine.add_event_handler(Events.EPOCH_COMPLETED, self.validate_at_end)
            engine.add_event_handler(Events.EPOCH_COMPLETED, self.save)

    def validate_at_end(self, engine: Engine) -> None:
        """MONAI validates only at multiples of its interval; later epochs would be thrown away."""
        if self.evaluator.state.epoch != engine.state.epoch == engine.state.max_epochs:
            self.evaluator.run(engine.state.epoch)

    def save(self, engine: Engine) -> None:
        # After an overflow in fp16 the scaler spares the parameters, but not the norms' statistics.
        if not all(tensor.isfinite().all() for tensor in self.network.state_dict().values()):
            raise InputError("The training diverged. Start again with a lower --learning_rate.")
        best = self.evaluator.state
        # Of equal scores, the later weights have learnt more.
        if (
            best.epoch == engine.state.epoch
            and best.metrics[best.key_metric_name] == best.best_metric
        ):
            best.best_metric_epoch = engine.state.epoch
        # Before last.pt: after a kill between the two, this epoch is simply done again.
        if best.best_metric_epoch in (engine.state.epoch, -1):
            self._write(self.network.state_dict(), BEST)
        self._write_last(engine)

    def _write_last(self, engine: Engine) -> None:
        best = self.evaluator.state
        state = {name: part.state_dict() for name, part in self._parts(engine).items()}
        state["epoch"] = engine.state.epoch
        state["best"] = [float(best.best_metric), best.best_metric_epoch]
        self._write(state, LAST)

    def restore(self, engine: Engine) -> None:
        if not (self.folder / LAST).is_file():
            return
        state = torch.load(self.folder / LAST, map_location="cpu", weights_only=True)
        for name, part in self._parts(engine).items():
            if name in state:  # a run from a CPU has no scaler
                part.load_state_dict(state[name])
        assert engine.state.epoch_length is not None
        engine.state.epoch = state["epoch"]
        engine.state.iteration = state["epoch"] * engine.state.epoch_length
        self.evaluator.state.best_metric, self.evaluator.state.best_metric_epoch = state["best"]

    def _parts(self, engine: Engine) -> dict[str, Any]:
        scaler = getattr(engine, "scaler", None)
        return self.parts if scaler is None else {**self.parts, "scaler": scaler}

    def _write(self, state: dict[str, Any], name: str) -> None:
        with atomic(self.folder / name) as temporary:
            torch.save(state, temporary)
