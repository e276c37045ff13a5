"""Runs a GGUF model with llama.cpp, in one process for queries and another for passages.

The two map the same file, so its weights are in memory once, and a query never queues behind a passage.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from memloft.embeddings.embedder import Vectors, readable_start, unit
from memloft.embeddings.models.gguf_file import describe, read_settings
from memloft.embeddings.models.model import Model, Options, failing_as
from memloft.messages import say

# The form is the one Qwen3-Embedding was trained on; the task's wording is free.
QWEN3_INSTRUCTION = "Instruct: Find the notes and memories that help with this message\nQuery: "

_MEAN, _LAST, _RANK = 1, 3, 4  # llama.cpp's numbers for pooling
_SMALLEST_SIZE = 32
_LOGGED_ERROR = re.compile(r"^[\d.]+ E (.+)|^(.*GGML_ASSERT.*)|^(\w+Error\b.*)", re.MULTILINE)


class GgufEmbedder:
    def __init__(self, model: Model, options: Options) -> None:
        header = read_settings(model.path)
        is_qwen3 = header.get("general.architecture") == "qwen3"
        settings = _worker_settings(header, options)
        # Qwen3-Embedding's vector is its end token's state, and early conversions do not append that token.
        lacks_end = is_qwen3 and not header.get("tokenizer.ggml.add_eos_token")
        settings |= {"path": str(model.path), "ending": "<|endoftext|>" if lacks_end else ""}
        own_instruction = QWEN3_INSTRUCTION if is_qwen3 else ""
        self._instruction = (
            own_instruction if options.query_instruction is None else options.query_instruction
        )
        self._name = model.name
        self._queries, self._passages = _Worker(model, settings), _Worker(model, settings)
        self._dimensions = len(self._queries.embed("ready"))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        with failing_as(say("action.embed", name=self._name)):
            rows = [self._passages.embed(text) for text in texts]
        return np.array(rows, dtype=np.float32).reshape(len(texts), self._dimensions)

    def embed_query(self, text: str) -> Vectors:
        with failing_as(say("action.embed", name=self._name)):
            return self._queries.embed(self._instruction + text.strip())


def _worker_settings(header: dict[str, Any], options: Options) -> dict[str, Any]:
    architecture = header.get("general.architecture")
    is_causal = header.get(f"{architecture}.attention.causal", True)
    pooling = header.get(f"{architecture}.pooling_type") or (_LAST if is_causal else _MEAN)
    if pooling == _RANK:
        raise ValueError(say("embeddings.reranker"))
    trained = header.get(f"{architecture}.context_length") or options.context_size
    context_size = max(_SMALLEST_SIZE, min(options.context_size, trained))
    # Only a model that reads left to right and keeps its last state can take a text in several steps.
    step = max(_SMALLEST_SIZE, options.batch_size) if is_causal and pooling == _LAST else context_size
    return {
        "pooling": pooling,
        "context_size": context_size,
        "batch_size": min(step, context_size),
        "threads": options.usable_threads,
    }


class _Worker:
    """A process that starts on first use, and again after it has died."""

    def __init__(self, model: Model, settings: dict[str, Any]) -> None:
        self._model, self._settings = model, settings
        self._turn = threading.Lock()
        self._process: _Process | None = None

    def embed(self, text: str) -> Vectors:
        text = readable_start(text, self._settings["context_size"]) or " "  # llama.cpp needs a token
        with self._turn:
            # It is put back only after a whole exchange: an interrupted one would leave a stale reply.
            process, self._process = self._process, None
            if process is None or not process.is_running():
                process = self._start()
            reply = process.ask(text)
            self._process = process
        if "error" in reply:
            raise ValueError(reply["error"])
        return unit(np.array(reply["vector"], dtype=np.float32))

    def _start(self) -> "_Process":
        if describe(self._model.path).identity != self._model.identity:
            raise ValueError(say("embeddings.file_replaced"))
        process = _Process()
        process.ask(self._settings)
        return process


class _Process:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._child = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("gguf_worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # Threads that spin while they wait would starve the other worker. An abort starts no debugger.
            env={**os.environ, "OMP_WAIT_POLICY": "passive", "GGML_NO_BACKTRACE": "1"},
        )
        weakref.finalize(self, _stop, self._child, self._log)

    def is_running(self) -> bool:
        return self._child.poll() is None

    def ask(self, message: object) -> dict[str, Any]:
        assert self._child.stdin and self._child.stdout
        with suppress(OSError):  # a dead process is reported below, with its cause
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            self._child.stdin.flush()
        if line := self._child.stdout.readline():
            return dict(json.loads(line))
        status = self._child.wait()
        self._log.seek(0)
        errors = _LOGGED_ERROR.findall(self._log.read().decode(errors="replace"))
        causes = ["".join(groups) for groups in errors if "send_error" not in groups[0]]
        raise RuntimeError(
            say(
                "embeddings.llama_stopped",
                cause=causes[0][:300] if causes else say("embeddings.exit_status", status=status),
            )
        )


def _stop(child: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    child.kill()
    child.wait()
    for stream in (child.stdin, child.stdout, log):
        with suppress(OSError):
            if stream:
                stream.close()
