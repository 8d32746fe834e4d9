"""ray job submit --working-dir . -- python jobs/crop_catalog.py SOURCE DEST [options of `crop`]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    # The submitted checkout's own code, so that the cluster needs only the dependencies.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "pipeline"))
    from wellframed.cli import run_and_exit

    run_and_exit(["crop", *sys.argv[1:]])
