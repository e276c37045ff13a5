"""Settings of the interpreter, for a process that memloft has to itself."""

import gc
import os
import sys


def tune_process() -> None:
    # One small product at a time gains nothing from threads, and starting them slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # After every row from SQLite, a thread waits this long for a busy one to hand over the interpreter.
    sys.setswitchinterval(0.0005)
    # Nearly all that a start makes is kept, so looking for garbage in it every few hundred objects is wasted.
    gc.set_threshold(50_000)
