import sys

from retina_monai.study.command import main

sys.exit(main())
