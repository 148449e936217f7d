"""One line an epoch: loss, validation scores and the time left."""

import logging
import time
from datetime import timedelta

from ignite.engine import Engine, Events
from monai.engines import Evaluator

logger = logging.getLogger(__name__)

#: After the first batch, and within a longer epoch this often, a further line appears.
QUIET_SECONDS = 60


class ProgressHandler:
    """Log progress, and keep the epoch's mean loss in the engine's metrics as ``loss``."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def attach(self, engine: Engine) -> None:
        # Ignite's own running metrics would wait for the other processes.
        engine.add_event_handler(Events.STARTED, self._start)
        engine.add_event_handler(Events.EPOCH_STARTED, self._start_epoch)
        engine.add_event_handler(Events.ITERATION_COMPLETED, self._count)
        engine.add_event_handler(Events.EPOCH_COMPLETED, self._log_epoch)

    def _start(self, engine: Engine) -> None:
        self._started = self._logged = time.monotonic()
        self._first_iteration = engine.state.iteration

    def _start_epoch(self) -> None:
        self._losses: list[float] = []

    def _count(self, engine: Engine) -> None:
        self._losses.append(engine.state.output["loss"].item())  # type: ignore[index]
        engine.state.metrics["loss"] = sum(self._losses) / len(self._losses)
        first = engine.state.iteration == self._first_iteration + 1
        if first or time.monotonic() - self._logged > QUIET_SECONDS:
            self._log(engine, f"batch {len(self._losses)}/{engine.state.epoch_length}")

    def _log_epoch(self, engine: Engine) -> None:
        validation = self.evaluator.state
        scores = validation.metrics if validation.epoch == engine.state.epoch else {}
        self._log(engine, *(f"{name} {score:.4f}" for name, score in scores.items()))

    def _log(self, engine: Engine, *details: str) -> None:
        state = engine.state
        assert state.max_epochs is not None and state.epoch_length is not None
        self._logged = time.monotonic()
        pace = (self._logged - self._started) / (state.iteration - self._first_iteration)
        left = timedelta(
            seconds=round(pace * (state.max_epochs * state.epoch_length - state.iteration))
        )
        epoch = f"epoch {state.epoch}/{state.max_epochs}"
        logger.info(
            "  ".join([epoch, f"loss {state.metrics['loss']:.4f}", *details, f"{left} left"])
        )
