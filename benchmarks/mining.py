"""Component and relation F1 from raw text, and the linker's scores on the annotated spans."""

import argparse
import os
import resource
import tempfile
import time

import pandas as pd
from links import model_scores, splits, without_breaks

from skarg import ArgumentMiner, Component, Document
from skarg.metrics import component_f1, relation_f1


def raw_scores(miner, gold):
    found = miner.predict([document.text for document in gold])
    for match in ("overlap", "exact"):
        yield f"components, {match}", component_f1(gold, found, match=match)
        yield f"relations, {match}", relation_f1(gold, found, match=match)


def benchmark(corpus, options):
    train, tests = splits(corpus)
    if corpus == "essays":
        tests["without breaks"] = without_breaks(tests[corpus])
    miner = ArgumentMiner(encoder=options.encoder, random_state=0)
    start = time.process_time()
    miner.fit(train)
    print(f"\n{corpus}: fitted in {time.process_time() - start:.0f} CPU seconds")
    graphs, linker = miner.linker_
    table = {
        name: dict([*raw_scores(miner, gold), *model_scores(linker, graphs.transform(gold), gold)])
        for name, gold in tests.items()
    }
    print((100 * pd.DataFrame(table)).round(1).to_string(), flush=True)


def long_documents():
    """Link 3,000 arguments, and mine 100,000 words, as one document each.

    The cache starts empty. Mining fills it with the vectors of the text that holds the arguments.
    """
    miner, text, parts = ArgumentMiner.pretrained(), "", []
    for essay in splits("essays")[0]:
        parts += [Component(c.start + len(text), c.end + len(text), "") for c in essay.components]
        text += essay.text + "\n\n"
    document = Document(text[: parts[2999].end], parts[:3000])
    text = " ".join(text.split(" ")[:100_000])
    miner.predict(["Loading is not timed. So we should do it first."])
    for name, work in {
        "mining 100,000 words": lambda: miner.predict([text]),
        "linking 3,000 arguments that are encoded": lambda: miner.linker_.predict([document]),
    }.items():
        start = time.process_time()
        work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name}: {time.process_time() - start:.1f} CPU seconds, peak so far {peak:.2f} GB")


def main():
    corpora = ["abstrct", "essays", "cdcp"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="*", choices=corpora, default=corpora)
    parser.add_argument("--encoder")
    parser.add_argument("--long", action="store_true", help="time long documents instead")
    options = parser.parse_args()
    if options.long:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["SKARG_CACHE"] = cache
            long_documents()
        return
    for corpus in options.corpora:
        benchmark(corpus, options)


if __name__ == "__main__":
    main()
