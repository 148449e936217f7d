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


class Halving(torch.nn.Module):
    def forward(self, pictures):
        return pictures / 2


@pytest.mark.parametrize("compiler_works", [True, False])
def test_a_long_job_is_compiled_and_goes_on_if_that_fails(compiler_works, monkeypatch):
    graphs = []

    def compiler(graph, inputs):
        graphs.append(graph)
        if not compiler_works:
            raise RuntimeError("no C compiler")
        return graph.forward

    torch._dynamo.reset()
    compile_with = torch.compile
    monkeypatch.setattr(torch_runtime, "PictureNetwork", lambda *_: Halving())
    runtime = torch_runtime.TorchRuntime(None, None)
    monkeypatch.setattr(torch, "compile", lambda network: compile_with(network, backend=compiler))
    runtime._until_compiling = 1
    picture = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    np.testing.assert_array_equal(runtime(picture), picture / 2)
    assert not graphs
    np.testing.assert_array_equal(runtime(picture), picture / 2)
    assert graphs


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_batches_on_a_gpu_agree_with_the_cpu():
    gpu, cpu = Model("rtnet", "torch"), Model("rtnet", "openvino")
    pictures = np.random.default_rng(0).integers(118, 138, (12, 256, 256, 3), dtype=np.uint8)
    with ThreadPoolExecutor(6) as pool:
        for picture, maps in zip(pictures, pool.map(gpu.probabilities, pictures), strict=True):
            np.testing.assert_allclose(maps, cpu.probabilities(picture), atol=0.05)
