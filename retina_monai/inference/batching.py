"""Let threads that each hold one picture share a call of the network."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np

Pictures = Sequence[np.ndarray]


class Batcher:
    """Pictures of one shape that arrive while the network is busy go in together, next.

    Nobody waits for a batch to fill, so a lone picture is not delayed.
    """

    def __init__(self, predict: Callable[[Pictures], np.ndarray], largest: int) -> None:
        self._predict = predict
        self._largest = largest
        self._waiting: deque[tuple[np.ndarray, Future[np.ndarray]]] = deque()
        self._busy = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        answer: Future[np.ndarray] = Future()
        self._waiting.append((picture, answer))
        with self._busy:
            while not answer.done():
                self._run_oldest()
        return answer.result()

    def _run_oldest(self) -> None:
        batch = [self._waiting.popleft()]
        shape = batch[0][0].shape
        while self._waiting and len(batch) < self._largest and self._waiting[0][0].shape == shape:
            batch.append(self._waiting.popleft())
        pictures, answers = zip(*batch, strict=True)
        try:
            for answer, maps in zip(answers, self._predict(pictures), strict=True):
                answer.set_result(maps)
        except BaseException as error:  # Each thread raises it for its own picture.
            for answer in answers:
                answer.set_exception(error)
