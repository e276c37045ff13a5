"""The extra that each runtime needs."""

from memloft import extras
from memloft.embeddings.models.model import Runtime, failing_as
from memloft.errors import ModelError

_EXTRAS = {Runtime.ONNX: "semantic", Runtime.GGUF: "gguf"}


def ensure_extra(runtime: Runtime | str) -> None:
    """Install what the runtime lacks if the plugin owns this environment; elsewhere, say how to."""
    runtime = Runtime(runtime)
    with failing_as(f"install the {_EXTRAS[runtime]} extra"):
        extras.install_if_managed(_EXTRAS[runtime])
    require_extra(runtime)


def require_extra(runtime: Runtime) -> None:
    with failing_as("read memloft's requirements"):
        extras.require(_EXTRAS[runtime], "This model", ModelError)
