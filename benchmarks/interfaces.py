"""MONAI Label and MONAI's own inference command, beside ``Segmenter`` on the same files."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, best_of, folder_of, run_python
from retina_monai import Segmenter
from retina_monai.model_spec import INFERENCE_CONFIG
from retina_monai.shipped import bundle_folder

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def measure(photographs: Mapping[str, Path], label_python: Path, scratch: Path) -> Iterator[Row]:
    """``photographs`` has one for each size."""
    segmenter = Segmenter("lesions")
    alone = {size: best_of(5, partial(segmenter.segment, p)) for size, p in photographs.items()}
    against = "`Segmenter`, lesions alone"
    studies = folder_of(list(photographs.values()), scratch / "studies")
    with _label_server(label_python, studies) as address:
        for number, size in enumerate(photographs):
            seconds = best_of(
                5, partial(_ask, f"{address}/infer/lesions?image={number}&output=image", b"")
            )
            yield Row(f"MONAI Label `/infer/lesions`, warm, {size}", seconds, against, alone[size])

    config = bundle_folder("rtnet") / INFERENCE_CONFIG
    for (size, photograph), count in zip(photographs.items(), (2, 20), strict=True):
        folder = folder_of([photograph] * count, scratch / f"bundle{count}")
        options = [
            "--config_file",
            config,
            "--dataset_dir",
            folder,
            "--output_dir",
            f"{folder}-out",
        ]
        usage = run_python(["-m", "monai.bundle", "run", *options])
        what = f"`monai.bundle run` with rtnet's `inference.json`, each of {count} at {size}"
        yield Row(what, usage.seconds / count, against, alone[size], usage.megabytes)


@contextmanager
def _label_server(python: Path, studies: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [python, "-m", "retina_monai", "label", studies, "--models=lesions", f"--port={port}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as server:
        try:
            address = f"http://127.0.0.1:{port}"
            while not _answers(address):
                if server.poll() is not None:
                    raise RuntimeError(f"{command} stopped before it answered.")
                time.sleep(0.5)
            yield address
        finally:
            server.kill()


def _answers(address: str) -> bool:
    with suppress(OSError):
        return bool(_ask(f"{address}/info/", None))
    return False


def _ask(url: str, body: bytes | None) -> bytes:
    with _DIRECT.open(url, body) as answer:
        return answer.read()
