import sys

from wellframed.cli import main

sys.exit(main())
