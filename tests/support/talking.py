"""Hold a conversation through the protocol's methods, in each order that a client may call them."""

import msgspec
import pytest

from memloft.doors.rpc.methods import call

ORDERS = {
    "named-turns": ("recall", "prompt", "tools", "reply"),
    "recall-first": ("recall", "prompt", "tools", "reply"),
    "prompt-first": ("prompt", "recall", "tools", "reply"),
    "captured-at-the-end": ("recall", "tools", "prompt", "reply"),
    "tools-last": ("recall", "prompt", "reply", "tools"),
    "no-recall": ("tools", "prompt", "reply"),
}
in_every_order = pytest.mark.parametrize("order", ORDERS)


def ask(loft, method, **params):
    return msgspec.to_builtins(call(loft, method, params))


def texts(loft):
    """Every current memory, oldest first."""
    return [memory.text for memory in reversed(loft.memories.list(limit=1000))]


class Conversation:
    def __init__(self, loft, session="talk", order="named-turns", cwd=None):
        self._loft, self._order, self._turns = loft, order, 0
        self._params = {"session": session, "cwd": cwd and str(cwd)}

    def ask(self, method, **params):
        turn = {"turn": str(self._turns)} if self._order == "named-turns" else {}
        return ask(self._loft, method, **self._params, **turn, **params)

    def tool(self, **arguments):
        return self.ask("tool", name="memory", arguments=arguments)["text"]

    def turn(self, prompt, reply=None, save=None):
        """Returns the text that was recalled."""
        self._turns += 1
        recalled = ""
        for step in ORDERS[self._order]:
            if step == "recall":
                recalled = self.ask("recall", prompt=prompt)["text"]
            elif step == "prompt":
                self.ask("capture", role="user", text=prompt)
            elif step == "reply" and reply:
                self.ask("capture", role="assistant", text=reply)
            elif step == "tools" and save:
                self.ask("save", text=save)
        return recalled
