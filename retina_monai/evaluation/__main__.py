import sys

from retina_monai.cli import main

sys.exit(main(["evaluate", *sys.argv[1:]]))
