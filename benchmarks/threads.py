"""Links in real discussions: debates, threads, known links, and the candidates of long threads.

FOLDER holds ``us-2016`` from recap-utr/arguebase-public and ``v2.0`` from
chridey/change-my-view-modes. A quarter of the maps, and of the threads, is the test set. With
``--dev``, another quarter takes its place, and the test set is not read.
"""

import argparse
import time
import warnings
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from skarg import ArgumentGraphTransformer, Document, DummyLinkPredictor, GCNLinkPredictor
from skarg.io import read_aif, read_brat
from skarg.metrics import link_f1

RULES = ("previous", "next", "first", "last", "paragraph", "thread", "chain")


def without_self_links(document):
    return document.filter(links=lambda link: link.source != link.target)


def us2016(folder):
    """Return the maps, and their texts as groups, since a few maps share theirs."""
    maps = read_aif(folder / "us-2016" / "format=aif,lang=en")
    return [without_self_links(each) for each in maps], [each.text for each in maps]


def change_my_view(folder):
    """Return the threads, and their opening posts as groups, since several share each."""
    threads = []
    for outcome in ("positive", "negative"):
        for thread in read_brat(folder / "v2.0" / outcome):
            lines = (folder / "v2.0" / outcome / f"{thread.id}.metadata").read_text().splitlines()
            posts = [line.split()[1:] for line in lines if line.startswith("Content")]
            threads.append(without_self_links(with_posts(thread, posts)))
    return threads, [each.components[0].attributes["post"] for each in threads]


def with_posts(thread, posts):
    """Each post, given as id, author, start and end, answers the one before."""
    starts = [int(start) for _, _, start, _ in posts[1:]]
    components = []
    for part in thread.components:
        number = np.searchsorted(starts, part.start, "right")
        attributes = {"post": posts[number][0], "speaker": posts[number][1]}
        if number:
            attributes["reply_to"] = posts[number - 1][0]
        components.append(replace(part, attributes=attributes))
    return replace(thread, components=components)


def split(documents, groups, dev):
    quarters = np.array([zlib.crc32(group.encode()) % 4 for group in groups])
    held = int(dev)
    train = np.flatnonzero(quarters > held)
    test = np.flatnonzero(quarters == held)
    return [documents[i] for i in train], [groups[i] for i in train], [documents[i] for i in test]


def between_posts(documents, matrices):
    """Return only the links from one speaker to another."""
    kept = []
    for document, matrix in zip(documents, matrices, strict=True):
        speakers = np.array([part.attributes.get("speaker", "") for part in document.components])
        kept.append(matrix * (speakers[:, None] != speakers))
    return kept


def link_scores(name, predicted, test):
    gold = [each.link_matrix() for each in test]
    yield name, "all links", link_f1(gold, predicted)
    yield name, "between speakers", link_f1(*(between_posts(test, m) for m in (gold, predicted)))


def hidden_half_scores(name, model, X, test, seed):
    """Score the half of the links that the model is not told, over three draws of that half."""
    rng = np.random.default_rng(seed)
    gold = np.array([each.link_matrix() for each in test], dtype=object)
    for _ in range(3):
        known = [links * (rng.random(links.shape) < 0.5) for links in gold]
        hidden = [links - shown for links, shown in zip(gold, known, strict=True)]
        told = model.predict(X, known=known)
        rest = [links - shown for links, shown in zip(told, known, strict=True)]
        yield name, "hidden half", link_f1(hidden, rest)
        # What a user could do by hand, without any graph layer.
        only_one = [
            links * ~shown.any(axis=1)[:, None] * (1 - shown.T)
            for links, shown in zip(rest, known, strict=True)
        ]
        yield name, "hidden half, no second or reverse link", link_f1(hidden, only_one)


def corpus_rows(documents, groups, options):
    train, groups, test = split(documents, groups, options.dev)
    print(f"{len(train)} documents to train on, {len(test)} to test")
    transformer = ArgumentGraphTransformer(verbose=False)
    X_train = transformer.fit_transform(train)
    X_test = transformer.fit_transform(test)
    for rule in RULES:
        predicted = DummyLinkPredictor(rule).fit(X_train, train).predict(X_test)
        yield from link_scores(f"rule: {rule}", predicted, test)
    for seed in range(options.seeds):
        for name, layers in (("GCNLinkPredictor", 1), ("no graph layers", 0)):
            model = GCNLinkPredictor(seed, n_layers=layers).fit(X_train, train, groups=groups)
            yield from link_scores(name, model.predict(X_test), test)
            yield from hidden_half_scores(name, model, X_test, test, seed)
        if "attributes" in options.parts:
            blind = ArgumentGraphTransformer(attributes=(), verbose=False)
            model = GCNLinkPredictor(seed).fit(blind.fit_transform(train), train, groups=groups)
            yield from link_scores("no attributes", model.predict(blind.fit_transform(test)), test)


def one_discussion(threads, seed):
    """Join threads as a busy forum shows them: each post at a random time after its parent."""
    rng = np.random.default_rng(seed)
    posts = []
    for number, thread in enumerate(threads):
        ids = list(dict.fromkeys(part.attributes["post"] for part in thread.components))
        posts += zip(np.sort(rng.random(len(ids))), [number] * len(ids), ids, strict=True)
    text = ""
    components = []
    places = {}
    for _, number, post in sorted(posts):
        parts = enumerate(threads[number].components)
        own = {i: part for i, part in parts if part.attributes["post"] == post}
        start = min(part.start for part in own.values())
        shift = len(text) - start
        text += threads[number].text[start : max(part.end for part in own.values())] + "\n\n"
        for i, part in own.items():
            places[number, i] = len(components)
            told = {name: f"{number} {value}" for name, value in part.attributes.items()}
            moved = replace(part, start=part.start + shift, end=part.end + shift, spans=())
            components.append(replace(moved, attributes=told))
    links = [
        replace(link, source=places[number, link.source], target=places[number, link.target])
        for number, thread in enumerate(threads)
        for link in thread.links
    ]
    return Document(text, components, links)


def long_threads(threads, groups, options):
    """Print the share of links that are candidates, and the time, as a discussion grows."""
    train, train_groups, test = split(threads, groups, options.dev)
    for attributes in (("speaker", "post", "reply_to"), ()):
        transformer = ArgumentGraphTransformer(attributes=attributes, verbose=False)
        model = GCNLinkPredictor(0)
        model.fit(transformer.fit_transform(train), train, groups=train_groups)
        print(f"\nattributes={attributes}")
        apart = model.score(transformer.fit_transform(test), test)
        joined = [one_discussion(test, 0)]
        together = model.score(transformer.fit_transform(joined), joined)
        print(f"F1 of the test threads: {100 * apart:.1f} apart, {100 * together:.1f} as one")
        sizes = np.cumsum([len(each.components) for each in threads])
        for size in (375, 750, 1500, 3000):
            discussion = one_discussion(threads[: np.searchsorted(sizes, size, "right")], 0)
            X = transformer.fit_transform([discussion])
            start = time.process_time()
            [probabilities] = model.predict_proba(X)
            seconds = time.process_time() - start
            kept = (probabilities[discussion.link_matrix() > 0] > 0).mean()
            n_posts = len({part.attributes["post"] for part in discussion.components})
            about = f"{len(discussion.components)} arguments in {n_posts} posts"
            print(
                f"{about}: {100 * kept:.1f}% of links are candidates; {seconds:.1f} s", flush=True
            )


def main():
    parts = ["us2016", "cmv", "attributes", "long"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*(the text lacks|not learned|undercut)")
    warnings.filterwarnings("ignore", ".*is not UTF-8")
    for name, read in (("us2016", us2016), ("cmv", change_my_view)):
        if name in options.parts:
            rows = corpus_rows(*read(options.folder), options)
            table = pd.DataFrame(rows, columns=["system", "links", "F1"])
            means = 100 * table.pivot_table("F1", "system", "links", sort=False)
            print(f"{name}\n{means.to_string(float_format='{:.1f}'.format, na_rep='')}", flush=True)
    if "long" in options.parts:
        long_threads(*change_my_view(options.folder), options)


if __name__ == "__main__":
    main()
