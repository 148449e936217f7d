import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from retina_monai.inference.openvino_graph import openvino
from retina_monai.inference.openvino_runtime import FIXED_GRAPHS, OpenVinoRuntime
from retina_monai.model_spec import ONNX_WEIGHTS
from retina_monai.shipped import SHIPPED, bundle_folder


def test_a_mix_of_cameras_compiles_few_graphs_and_changes_no_answer(monkeypatch):
    weights = bundle_folder(SHIPPED["vessels"]) / ONNX_WEIGHTS
    random = np.random.default_rng(0)
    pictures = [random.integers(98, 158, (32 * n, 64, 3), np.uint8) for n in range(1, 9)]
    alone = OpenVinoRuntime(weights)(pictures[-1])

    compilations, compile_model = [], openvino.Core.compile_model
    monkeypatch.setattr(
        openvino.Core, "compile_model", lambda *of: compilations.append(1) or compile_model(*of)
    )
    runtime = OpenVinoRuntime(weights)
    answers = [runtime(picture) for picture in pictures * 2]
    assert len(compilations) == FIXED_GRAPHS + 1
    assert [answer.shape[1:] for answer in answers] == [p.shape[:2] for p in pictures * 2]
    np.testing.assert_allclose(answers[-1], alone, atol=0.02)


def test_threads_never_make_their_first_inference_together(monkeypatch):
    weights = bundle_folder(SHIPPED["vessels"]) / ONNX_WEIGHTS
    one, other = OpenVinoRuntime(weights), OpenVinoRuntime(weights)
    company, events, infer = threading.Barrier(2, timeout=1), [], openvino.InferRequest.infer

    def wait_for_company(*arguments, **options):
        events.append("start")
        with suppress(threading.BrokenBarrierError):
            company.wait()
        answer = infer(*arguments, **options)
        events.append("end")
        return answer

    monkeypatch.setattr(openvino.InferRequest, "infer", wait_for_company)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda runtime: runtime(np.zeros((32, 32, 3), np.uint8)), [one, one, other]))
    assert events[:2] == ["start", "end"]


SIGNALLED = """
import signal
from retina_monai.inference.model import Model

signal.signal(signal.SIGTERM, lambda *_: print("handled"))
first, second = Model("landmarks", "openvino"), Model("landmarks", "openvino")
del first, second
signal.raise_signal(signal.SIGTERM)
"""


def test_a_signal_is_handled_after_models_were_freed_in_the_order_of_their_making():
    done = subprocess.run([sys.executable, "-c", SIGNALLED], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "handled\n")
