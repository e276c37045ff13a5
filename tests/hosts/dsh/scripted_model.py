"""A chat model on loopback that says what it is told to, and keeps what it was sent.

DSH 0.2 speaks Anthropic's Messages to it, and 0.1 OpenAI's chat completions.
"""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A step in which the model calls a tool."""

    name: str
    arguments: dict


@dataclass
class Request:
    body: dict

    @property
    def blocks(self):
        """Everything on the user's side of the conversation, oldest first."""
        found = []
        for message in self.body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                found += [{"type": "text", "text": content}] if isinstance(content, str) else content
            elif message["role"] == "tool":
                found.append({"type": "tool_result", "content": message["content"]})
        return found

    @property
    def texts(self):
        return [block["text"] for block in self.blocks if block["type"] == "text"]

    @property
    def tool_results(self):
        results = [block["content"] for block in self.blocks if block["type"] == "tool_result"]
        return [r if isinstance(r, str) else "".join(part["text"] for part in r) for r in results]

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._scripts = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, prompt, *steps):
        """Answer `prompt` with these steps, then "OK". The list returned fills with its requests."""
        requests = []
        self._scripts[prompt] = (list(steps), requests)
        return requests

    def answer(self, request):
        # DSH 0.1 adds a paragraph to a subagent's task.
        texts = [text.partition("Your parent agent id is")[0] for text in request.texts]
        prompt = next((text for text in reversed(texts) if text in self._scripts), None)
        steps, requests = self._scripts.get(prompt, ([], []))
        requests.append(request)
        return steps.pop(0) if steps else "OK"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        body.setdefault("system", [message for message in body["messages"] if message["role"] == "system"])
        step = self.server.answer(Request(body))
        if self.path.endswith("/chat/completions"):
            self.wfile.write(f"data: {json.dumps(_completion(step))}\n\ndata: [DONE]\n\n".encode())
            return
        for event in anthropic_events(step):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _completion(step):
    delta, reason = {"content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    return {
        "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1},
    }


def anthropic_events(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"call_{uuid.uuid4().hex}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid.uuid4().hex, "type": "message", "role": "assistant", "content": [], "usage": usage}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
