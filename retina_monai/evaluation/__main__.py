import sys

from retina_monai.evaluation.command import main

sys.exit(main())
