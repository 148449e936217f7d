"""Imports run one way, and the fast path stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import retina_monai

PACKAGE = Path(retina_monai.__file__).parent
#: A part may import from earlier rows only.
LAYERS = [
    ["errors", "atomic", "ranks"],
    ["allocator", "imaging", "tables"],
    ["geometry"],
    ["tasks"],
    ["model_spec", "shipped", "networks", "datasets", "measurements"],
    ["artefacts", "findings"],
    ["review"],
    ["transforms", "report", "inference"],
    ["batch"],
    ["evaluation", "comparison"],
    ["deploy", "figures"],
    ["bundling"],
    ["training"],
    ["label", "study", "publishing"],
    ["cli"],
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts}
MODULES = sorted(
    path.relative_to(PACKAGE)
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py" and path.name != "__main__.py"
)


def test_imports_run_downwards():
    upwards = []
    for module in MODULES:
        part = module.parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse((PACKAGE / module).read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("retina_monai."):
                other = node.module.split(".")[1]
                if other != part and LEVELS[other] >= LEVELS[part]:
                    upwards.append(f"{module} imports {node.module}")
    assert not upwards


def test_segment_imports_no_heavy_library_on_a_cpu(tmp_path):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("with a GPU, segment uses torch")
    program = (
        "import sys; from retina_monai.cli import main; "
        f"assert main(['demo', '-o', {str(tmp_path)!r}]) == 0; "
        "print({'torch', 'monai', 'mlflow', 'scipy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["set()"], done.stderr
