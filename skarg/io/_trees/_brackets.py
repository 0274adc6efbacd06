"""Bracketed trees, as in the Penn Treebank."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from skarg._utils.files import write_atomically
from skarg._utils.warning import warn
from skarg.io._shared._limits import MAX_SENTENCE_TOKENS, MAX_TREE_DEPTH
from skarg.io._shared._reading import StrPath, input_files
from skarg.io._shared._text import BOM
from skarg.io._shared._writing import single_file
from skarg.structures import escape_word

if TYPE_CHECKING:
    from nltk import Tree

_SUFFIXES = (".mrg", ".ptb", ".tree", ".trees", ".penn", ".parse")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_COMMENT = ("#", "%", ";", "*x*")
# Names between hyphens, such as -LRB- and -NONE-, are whole labels.
_CATEGORY = re.compile(r"-[A-Z]+-|.[^-=]*")


def read_trees(
    path: StrPath,
    *,
    traces: bool = True,
    function_tags: bool = True,
    encoding: str | None = None,
) -> "list[Tree]":
    """Read trees in brackets, as in the Penn Treebank.

    A tree may stand on one line or be indented over several. An unlabelled root is labelled
    ``ROOT``. Unlabelled brackets further down are removed, and what they hold is kept. Between
    trees, lines that start with ``#``, ``%``, ``;`` or ``*x*`` are comments.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.mrg``, ``.ptb``, ``.tree``, ``.trees``, ``.penn``
        and ``.parse`` files.
    traces : bool, default=True
        Whether to keep traces, the ``-NONE-`` nodes that stand for unspoken words. If False, they
        are removed with the nodes that this leaves empty.
    function_tags : bool, default=True
        Whether to keep the endings that give a phrase's role. If False, ``NP-SBJ-1`` becomes
        ``NP``.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.

    Returns
    -------
    list of nltk.Tree
        The trees of all files, in order.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.io import read_trees
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "a.mrg")
    ...     _ = file.write_text("( (S (NP-SBJ (-NONE- *)) (VP (VB Act))) )")
    ...     print(*read_trees(file, traces=False))
    (ROOT (S (VP (VB Act))))
    """
    trees = []
    for file in input_files(path, _SUFFIXES):
        for line, tree in parse_trees(file.lines(encoding), file.name, traces, function_tags):
            if not tree:
                warn(f"{file.name}, line {line}: skipped a tree of traces.")
            else:
                trees.append(tree)
    return trees


def write_trees(trees: "Iterable[Tree]", path: StrPath, *, indent: bool = False) -> None:
    """Write bracketed trees to one file, in UTF-8.

    Round brackets in words become ``-LRB-`` and ``-RRB-``. Spaces in words and labels become
    ``_``, with a warning.

    Parameters
    ----------
    trees : iterable of nltk.Tree
        The trees to write.
    path : str or path-like
        The file to write.
    indent : bool, default=False
        Whether each phrase gets a line of its own. By default each tree is one line.
    """
    if isinstance(trees, str | os.PathLike) or hasattr(trees, "label"):
        raise TypeError("Expected a list of trees and then a path. For one tree, pass [tree].")
    spaced: list[str] = []
    text = "".join(_print(tree, i, indent, spaced) + "\n" for i, tree in enumerate(trees))
    if spaced:
        warn(
            f"Bracketed trees cannot hold spaces, so {len(spaced)} word(s) or label(s) changed, "
            f"such as {spaced[0]!r} to {escape_word(spaced[0])!r}."
        )
    write_atomically(single_file(path), text.encode())


def parse_trees(
    lines: list[str], name: str, traces: bool, function_tags: bool
) -> "Iterator[tuple[int, Tree]]":
    """Yield each tree of ``lines``, with the number of the line that it starts on."""
    from nltk import Tree

    # For each open node: its label, or None until that is read, and its children so far.
    labels: list[str | None] = []
    children: list[list[Tree | str]] = []
    first = number = n_words = 0
    previous = ""

    def error(problem: str) -> ValueError:
        hint = f" Is the tree that starts on line {first} missing a ')'?"
        return ValueError(f"{name}, line {number}: {problem}." + hint * (0 < first < number))

    for number, line in enumerate(lines, 1):
        if not labels:
            line = line.lstrip(BOM + " \t")
        if not labels and line.startswith(_COMMENT):
            continue
        for token in _TOKEN.findall(line):
            if token == "(":
                if not labels:
                    first = number
                    n_words = 0
                elif len(labels) >= MAX_TREE_DEPTH:
                    raise error(f"the tree is deeper than the limit of {MAX_TREE_DEPTH} levels")
                elif labels[-1] is None:
                    labels[-1] = "ROOT" if len(labels) == 1 else ""
                labels.append(None)
                children.append([])
            elif not labels:
                first = 0
                raise error(f"found {token[:40]!r} outside any tree; a tree starts with '('")
            elif token == ")":
                label = labels.pop()
                below = children.pop()
                if label is None or (not below and previous != ")"):
                    first = 0
                    raise error(f"the node ({label or ''} ) has no words")
                if not traces and label == "-NONE-":
                    below = []
                if not function_tags and (category := _CATEGORY.match(label)):
                    label = category[0]
                label = escape_word(label) if label.endswith("\\") else label
                if not labels:
                    yield first, Tree(label, below)
                elif not label:
                    children[-1] += below
                elif below:
                    children[-1].append(Tree(label, below))
            elif labels[-1] is None:
                labels[-1] = token
            else:
                n_words += 1
                if n_words > MAX_SENTENCE_TOKENS:
                    raise error(
                        f"the tree has more words than the limit of {MAX_SENTENCE_TOKENS:,}"
                    )
                children[-1].append(escape_word(token) if token[-1] == "\\" else token)
            previous = token
    if labels:
        raise ValueError(f"{name}, line {first}: the tree that starts here is missing a ')'.")


def _print(tree: "Tree", row: int, indent: bool, spaced: list[str]) -> str:
    from nltk import Tree

    def spell(word: object) -> str:
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"Tree {row} has the word or label {word!r}; expected some text.")
        if word.split() != [word]:
            spaced.append(word)
        return escape_word(word)

    def phrase(node: Tree | str, depth: int) -> str:
        if not isinstance(node, Tree):
            return " " + spell(node)
        if not node:
            raise ValueError(f"Tree {row} has a node ({node.label()} ) with no words.")
        if depth >= MAX_TREE_DEPTH:
            raise ValueError(f"Tree {row} is deeper than the limit of {MAX_TREE_DEPTH} levels.")
        space = "\n" + "  " * depth if indent and isinstance(node[0], Tree) else " "
        label = spell(node.label() if depth else node.label() or "ROOT")
        return f"{space}({label}" + "".join([phrase(child, depth + 1) for child in node]) + ")"

    if not isinstance(tree, Tree):
        raise TypeError(f"Item {row} is a {type(tree).__name__}; expected an nltk.Tree.")
    printed = phrase(tree, 0).lstrip()
    if len(tree.leaves()) > MAX_SENTENCE_TOKENS:
        raise ValueError(f"Tree {row} has more words than the limit of {MAX_SENTENCE_TOKENS:,}.")
    return printed
