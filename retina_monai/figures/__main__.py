import sys

from retina_monai.figures.command import main

sys.exit(main())
