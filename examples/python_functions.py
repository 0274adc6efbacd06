"""Classify graphs that are not sentences: the syntax trees of functions in Python's own library.

The models learn which package a function is from, and the TC-GNN shows what marks each package.
"""

import ast
import sysconfig
from pathlib import Path

from sklearn.model_selection import train_test_split

from skarg import Graphs, TCGNNClassifier, TreeKernelSVC
from skarg.inspection import rank_fragments

functions, packages = [], []
for package in ("html", "tomllib", "wsgiref"):
    for file in sorted(Path(sysconfig.get_path("stdlib"), package).glob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef):
                functions.append(node)
                packages.append(package)

graphs = Graphs.from_python(functions)  # Graphs.from_networkx takes any trees or DAGs.
X, X_test, y, y_test = train_test_split(graphs, packages, stratify=packages, random_state=0)
svm, tcgnn = TreeKernelSVC("ptk"), TCGNNClassifier(random_state=0)
for model in (svm, tcgnn):
    print(f"{type(model).__name__}: accuracy {model.fit(X, y).score(X_test, y_test):.2f}")
for row in rank_fragments(tcgnn, graphs, top=3).itertuples():
    print(f"{row.label}, in {row.n_samples} functions: {row.fragment}")
