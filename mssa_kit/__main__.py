import sys

from mssa_kit.cli import main

sys.exit(main())
