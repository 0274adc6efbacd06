"""The miner that comes with skarg, and what it cannot read."""

from importlib.resources import as_file, files
from typing import TYPE_CHECKING

from skarg._text import is_foreign
from skarg._utils.parameters import check
from skarg._utils.warning import warn
from skarg.persistence import load
from skarg.structures import Document, describe_document

if TYPE_CHECKING:
    from skarg.mining._miner import ArgumentMiner


def load_bundled(name: str) -> "ArgumentMiner":
    if name == "skarg-cdcp-1":
        raise ValueError(
            "skarg-cdcp-1 came with skarg 0.1 and 0.2. To keep using it, install skarg 0.2.0 and "
            "save a copy: skarg.save(skarg.ArgumentMiner.pretrained('skarg-cdcp-1'), "
            "'cdcp.skarg'). That file opens here, with skarg.load or --model cdcp.skarg. "
            "The bundled miner is skarg-general-2."
        )
    check("name", name, ["skarg-general-2", "skarg-general-1"])
    with as_file(files("skarg.mining") / "models" / f"{name}.skarg") as path:
        return load(path)


def warn_if_foreign(name: str, documents: list[Document]) -> None:
    """Warn of the first document that does not look like English."""
    for position, document in enumerate(documents):
        if is_foreign(document.analysis.plain):
            warn(
                f"The text of {describe_document(position, document)} does not look like English, "
                f"which is all that {name} knows, so its result means little. For another "
                "language, train an ArgumentMiner with a multilingual encoder."
            )
            return
