"""The process in which llama.cpp runs, because llama.cpp aborts on some damaged files.

It reads its settings and then one text a line, all as JSON, answers each line, and ends with its input.
"""

import contextlib
import json
import os
import re
import secrets
import signal
import sys
import tempfile
from typing import Any

_TOKEN_COUNT = re.compile(r"\((\d+) tokens\)")
_ERRORS_ONLY = 1


def _start(settings: dict[str, Any]) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.embedding = True
    params.pooling_type = xllamacpp.llama_pooling_type(settings["pooling"])
    params.n_ctx = settings["context_size"]
    params.n_batch = params.n_ubatch = settings["batch_size"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.n_parallel = params.n_threads_http = 1
    params.n_gpu_layers = params.cache_ram_mib = 0
    params.cache_prompt = params.fit_params = params.warmup = params.ui = params.use_jinja = False
    params.offline = True
    params.verbosity = _ERRORS_ONLY
    # The binding always starts a server, though it is called directly. So it gets a socket file in a private
    # folder, never a port, and the folder goes once the model is loaded: nothing can connect after that.
    params.hostnames = ["unused.sock"]
    params.api_keys = [secrets.token_hex(16)]
    with (
        tempfile.TemporaryDirectory(prefix="memloft-", ignore_cleanup_errors=True) as private,
        contextlib.chdir(private),  # a socket's path may have only about 100 bytes
    ):
        return xllamacpp.Server(params)


def _embed(server: Any, text: str, ending: str, limit: int) -> dict[str, Any]:
    """The binding has no tokenizer to call, but a refusal is quick and gives the text's length in tokens."""
    while True:
        reply = server.handle_embeddings({"input": text + ending})
        if "error" not in reply:
            if (count := reply["usage"]["prompt_tokens"]) <= limit or len(text) == 1:
                return {"vector": reply["data"][0]["embedding"]}
        elif (stated := _TOKEN_COUNT.search(reply["error"]["message"])) and len(text) > 1:
            count = int(stated[1])
        else:
            return {"error": reply["error"]["message"]}
        text = text[: max(1, int(len(text) * min(limit / count, 1) * 0.98))]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, whose end closes our input
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    settings = json.loads(sys.stdin.readline())
    server = _start(settings)
    print("{}", file=replies, flush=True)
    for line in sys.stdin:
        reply = _embed(server, json.loads(line), settings["ending"], settings["context_size"])
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
