import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from retina_monai.inference import torch_runtime
from retina_monai.inference.batching import Batcher
from retina_monai.inference.model import Model


def test_waiting_pictures_of_one_shape_share_a_call_and_get_their_own_answers():
    release, sizes = threading.Event(), []

    def predict(pictures):
        sizes.append(len(pictures))
        release.wait()
        return -np.stack(pictures)

    batcher = Batcher(predict, largest=3)
    pictures = [np.full(side, number) for number, side in enumerate([2, 2, 2, 2, 2, 5])]
    with ThreadPoolExecutor(len(pictures)) as pool:
        answers = []
        for picture in pictures:
            answers.append(pool.submit(batcher, picture))
            while not sizes or len(batcher._waiting) < len(answers) - 1:
                time.sleep(0.001)
        release.set()
    assert sizes == [1, 3, 1, 1]
    for picture, answer in zip(pictures, answers, strict=True):
        np.testing.assert_array_equal(answer.result(), -picture)


def test_a_failure_reaches_its_caller_and_spares_the_next():
    batcher = Batcher(lambda pictures: [1 // int(pictures[0])], largest=2)
    with pytest.raises(ZeroDivisionError):
        batcher(np.array(0))
    assert batcher(np.array(1)) == 1


def test_a_gpu_that_torch_cannot_use_gives_the_cpu_and_says_so(monkeypatch, capsys):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch_runtime, "has_usable_gpu", torch_runtime.has_usable_gpu.__wrapped__)
    assert torch_runtime.default_device().type == "cpu"
    assert "no kernel image is available): using the CPU" in capsys.readouterr().err


def test_more_ranks_than_gpus_share_them(monkeypatch):
    monkeypatch.setattr(torch_runtime, "has_usable_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert torch_runtime.default_device() == torch.device("cuda", 1)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_batches_on_a_gpu_agree_with_the_cpu():
    gpu, cpu = Model("rtnet", "torch"), Model("rtnet", "openvino")
    pictures = np.random.default_rng(0).integers(118, 138, (12, 256, 256, 3), dtype=np.uint8)
    with ThreadPoolExecutor(6) as pool:
        for picture, maps in zip(pictures, pool.map(gpu.probabilities, pictures), strict=True):
            np.testing.assert_allclose(maps, cpu.probabilities(picture), atol=0.05)
