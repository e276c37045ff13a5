"""Call a function in other processes, which end with their input and so never outlive this one.

`multiprocessing` would run the main script of a program that uses memloft again, or fork it with its threads.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Self, TypeVar

_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")

# Enough to keep the processes busy while a batch is written.
CALLS_AHEAD = 12
_NICENESS = 5


class Processes:
    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "memloft reading")
        self._children: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        with suppress(OSError):  # where none can be started, this process does the work
            for _ in range(count):
                self._children.append(_start())
                self._idle.put(self._children[-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children:
            with suppress(OSError), child:  # closes its pipes, and waits
                pass

    def map(
        self, function: Callable[[_Argument], _Result], arguments: Iterable[_Argument]
    ) -> Iterator[_Result]:
        """In order. A call that fails elsewhere is made again here, so that its own error is the one raised."""
        if not self._children:
            yield from map(function, arguments)
            return
        calls: deque[tuple[Future[_Result], _Argument]] = deque()

        def oldest() -> _Result:
            future, argument = calls.popleft()
            return function(argument) if future.exception() else future.result()

        for argument in arguments:
            calls.append((self._threads.submit(self._call, function, argument), argument))
            if len(calls) > CALLS_AHEAD:
                yield oldest()
        while calls:
            yield oldest()

    def _call(self, function: Callable[[_Argument], _Result], argument: _Argument) -> _Result:
        child = self._idle.get()
        assert child.stdin and child.stdout
        try:
            pickle.dump((function, argument), child.stdin)
            child.stdin.flush()
            result: _Result = pickle.load(child.stdout)
        except BaseException:
            child.kill()  # half an answer may be left in its pipe
            child.stdout.close()
            raise
        finally:
            self._idle.put(child)
        return result


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _answer_calls() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    gc.set_threshold(50_000)
    if sys.platform != "win32":
        os.nice(_NICENESS)  # the parent, which writes, is what everything waits for
    with suppress(EOFError):
        while True:
            function, argument = pickle.load(sys.stdin.buffer)
            pickle.dump(function(argument), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _answer_calls()
