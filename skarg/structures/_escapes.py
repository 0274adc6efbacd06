"""Spelling words so that a tree's printed form reads back."""

import re

_WHITESPACE = re.compile(r"\s+")
_BRACKET_NAMES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "-BSL-": "\\",
}
_BRACKET_NAME = re.compile("|".join(_BRACKET_NAMES))


def escape_word(word: str) -> str:
    """Return ``word`` as a leaf: round brackets by their Penn names, spaces as ``_``."""
    if word.isalnum():
        return word
    leaf = _WHITESPACE.sub("_", word.strip()).replace("(", "-LRB-").replace(")", "-RRB-")
    # nltk would read a final backslash as escaping the bracket that closes the node.
    return leaf[:-1] + "-BSL-" if leaf.endswith("\\") else leaf


def unescape_word(leaf: str) -> str:
    """Return the word that ``leaf`` stands for."""
    return _BRACKET_NAME.sub(lambda name: _BRACKET_NAMES[name[0]], leaf) if "-" in leaf else leaf
