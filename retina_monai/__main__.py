"""``python -m retina_monai``, which is also what ``torchrun -m retina_monai`` starts."""

from retina_monai.cli import main

raise SystemExit(main())
