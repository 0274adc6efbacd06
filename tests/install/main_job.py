"""What a new user does first. check.py runs this in an empty folder, with skarg just installed."""

import os
import socket
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

import skarg

TEXTS = ["The town should keep the pool open.", "I swim there every day."]
ESSAY = "The town should keep the pool open, because many children learn to swim there."
TOPIC = "We should keep the pool open"
COMMENTS = [
    ESSAY,
    "Keep the pool, since swimming is healthy.",
    "Close the pool, because it costs too much.",
    "The pool should be closed. It is a waste of money.",
]
# Ends the process rather than raise an error, which a library might catch and carry on.
NO_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("The network was used:", event, arguments, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(refuse)
"""


def forbid_the_network():
    """Do so in this process, and in every Python that it starts."""
    (folder := Path("no-network").resolve()).mkdir()
    (folder / "sitecustomize.py").write_text(NO_NETWORK, "utf-8")
    os.environ["PYTHONPATH"] = str(folder)
    exec(NO_NETWORK, {})
    with socket.create_server(("127.0.0.1", 0)) as own:
        script = f"import socket; socket.socket().connect({own.getsockname()})"
        assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 9


def check_package():
    package = Path(skarg.__file__).parent
    assert package.is_relative_to(sysconfig.get_path("purelib")), f"{package} is not installed"
    assert version("skarg") == skarg.__version__
    assert (package / "py.typed").is_file()


def check_classifiers(sample):
    [tree] = skarg.ConstituencyParser().transform(TEXTS[:1])
    assert [child.label() for child in tree[0]] == ["NP", "VP", "."], tree
    for classifier in (skarg.TCGNNClassifier(max_epochs=1, random_state=0), skarg.TreeKernelSVC()):
        model = make_pipeline(skarg.TreeGraphTransformer(), classifier)
        model.fit(sample.data[:40], sample.target[:40])
        assert set(model.predict(TEXTS)) <= set(sample.target)
        skarg.save(model, "model.skarg")
        again = skarg.load("model.skarg")
        np.testing.assert_array_equal(again.predict_proba(TEXTS), model.predict_proba(TEXTS))


def check_links(sample):
    graphs = skarg.ArgumentGraphTransformer(encoder="skarg-en-1")
    model = make_pipeline(graphs, skarg.GCNLinkPredictor(max_epochs=1, random_state=0))
    model.fit(sample.documents[:8], sample.documents[:8])
    [links] = model.predict_proba([TEXTS])
    assert 0 < links[1, 0] < 1


def check_miner(sample):
    miner = skarg.ArgumentMiner.pretrained()
    [found] = miner.predict([ESSAY])
    assert (found.components[0].label, found.links[0].label) == ("proposal", "supports"), found
    quick = {"segmenter__max_epochs": 1, "linker__links__max_epochs": 1}
    miner.set_params(warm_start=True, classifier="drop", **quick).fit(sample.documents[:8])
    skarg.save(miner, "adapted.skarg")
    [found] = skarg.load("adapted.skarg").predict([ESSAY])
    assert [found] == miner.predict([ESSAY])
    assert {"claim", "premise"} >= {part.label for part in found.components} != set()


def check_summary():
    summary = skarg.discussions.summarize(pd.DataFrame({"text": COMMENTS}), TOPIC)
    assert summary.comments["stance"].tolist() == ["for", "for", "against", "against"]
    skarg.plotting.write_summary(summary, "page.html")
    assert "swim" in Path("page.html").read_text("utf-8")


def command(*arguments):
    program = Path(sysconfig.get_path("scripts")) / "skarg"
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def check_commands(sample):
    assert command("--version").split() == ["skarg", skarg.__version__]
    Path("essay.txt").write_text(ESSAY, "utf-8")
    command("mine", "essay.txt", "--out", "map.html")
    report = Path("map.html").read_text("utf-8")
    assert all(part in report for part in ("swim", "proposal", "<style", "<script"))

    pd.DataFrame({"text": COMMENTS}).to_excel("comments.xlsx", index=False)
    command("summarize", "comments.xlsx", "--topic", TOPIC, "--out", "summary.html")
    assert "swim" in Path("summary.html").read_text("utf-8")

    sample.frame[["text", "label"]][:60].to_csv("labelled.csv", index=False)
    command("train", "labelled.csv", "--model", "tcgnn:max_epochs=1", "--out", "trained.skarg")
    command("predict", "trained.skarg", "comments.xlsx", "--out", "predicted.csv")
    assert pd.read_csv("predicted.csv")["prediction"].isin(sample.target).sum() == len(COMMENTS)


def check_pictures(has_extra):
    try:
        display = skarg.plotting.ArgumentGraphDisplay.from_predictions(TEXTS, [[0, 0], [1, 0]])
        display.figure_.savefig("map.png")
        problem = ""
    except ImportError as error:
        problem = str(error)
    if has_extra:
        assert Path("map.png").is_file(), problem
    else:
        assert "[plot]" in problem, problem or "matplotlib came without the extra"


if __name__ == "__main__":
    forbid_the_network()
    check_package()
    sample = skarg.datasets.load_sample()
    assert len(sample.documents) == 60
    check_pictures(has_extra="--plot" in sys.argv)
    check_classifiers(sample)
    check_links(sample)
    check_miner(sample)
    check_summary()
    check_commands(sample)
