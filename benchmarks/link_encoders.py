"""What a larger encoder buys the default link predictor, and what it costs."""

import argparse
import time

import numpy as np
from links import splits

from skarg import ArgumentGraphTransformer, GCNLinkPredictor

ENCODERS = [
    "skarg-en-1",
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-base",
]


def seconds_for_1000_words(encoder):
    essays = splits("essays")[0][:11]
    transformer = ArgumentGraphTransformer(encoder, cache=False, verbose=False)
    transformer.transform(essays[:1])
    start = time.process_time()
    transformer.transform(essays[1:])
    n_words = sum(len(essay.text.split()) for essay in essays[1:])
    return 1000 * (time.process_time() - start) / n_words


def link_scores(encoder, corpus, n_seeds):
    train, tests = splits(corpus)
    test = next(iter(tests.values()))
    transformer = ArgumentGraphTransformer(encoder, verbose=False)
    X_train = transformer.fit_transform(train)
    X_test = transformer.fit_transform(test)
    for seed in range(n_seeds):
        yield 100 * GCNLinkPredictor(seed).fit(X_train, train).score(X_test, test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoders", nargs="+", default=ENCODERS)
    parser.add_argument("--corpora", nargs="*", default=["cdcp", "essays", "abstrct"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for encoder in options.encoders:
        print(f"{encoder}: {seconds_for_1000_words(encoder):.2f} CPU seconds for 1,000 words")
        for corpus in options.corpora:
            scores = list(link_scores(encoder, corpus, options.seeds))
            print(f"  {corpus}: {np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}", flush=True)
