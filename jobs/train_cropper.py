"""ray job submit --working-dir . -- python jobs/train_cropper.py DATA --out DIR [options]"""

import sys
from pathlib import Path

if __name__ == "__main__":
    # The submitted checkout's own code, so that the cluster needs only the dependencies.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "pipeline"))
    from wellframed.cli import run_and_exit

    run_and_exit(["train", *sys.argv[1:]])
