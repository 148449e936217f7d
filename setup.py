"""The package is described in setup.cfg. This only stops the wrong Python at once.

An older pip reports a dependency that it cannot find before it looks at ``python_requires``.
"""

import platform

from setuptools import setup

NEEDED = "3.14"

if not platform.python_version().startswith(NEEDED + "."):
    raise SystemExit(
        f"retina-monai needs Python {NEEDED}, but this is {platform.python_version()}. Install it "
        f"from python.org, with your package manager or with 'pyenv install {NEEDED}', and use pip "
        f"in an environment made by 'python{NEEDED} -m venv'."
    )

setup()
