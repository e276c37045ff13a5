"""Kill, crowd, starve and overfeed memloft, and check that nothing is lost. For Linux and macOS.

    python bench/soak                  everything, at full size
    python bench/soak kills writers    some parts
    python bench/soak --quick          the small version that the tests run

It works in a temporary folder, prints what it did, and exits with 1 if any promise was broken.
"""

import argparse
import logging
import os
import random
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

PARTS = ("kills", "writers", "disk", "limits", "fuzz", "scale")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    os.environ.pop("MEMLOFT_KEY_FILE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a process with threads cannot safely fork
    logging.getLogger("memloft").setLevel(logging.ERROR)
    failures = 0
    for part in options.parts or PARTS:
        print(f"{part}:", flush=True)
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="memloft-soak-") as folder:
            os.environ["DSH_HOME"] = str(Path(folder, "dsh"))
            run = import_module(part).run
            for failure in run(Path(folder), random.Random(options.seed), options.quick):
                failures += 1
                print(f"  FAILED: {failure}", flush=True)
        print(f"  took {time.monotonic() - started:.0f} s", flush=True)
    print(f"{failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
