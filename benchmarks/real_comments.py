"""How true a summary is, on real comments that people labelled. All figures are in per cent."""

import argparse
import time
import warnings

import labelled_comments
import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score

from skarg import StanceClassifier
from skarg.discussions import summarize
from skarg.discussions._shares import chances, checked_shares, interval

SIDES = ["for", "against", "neither"]
TURNED = {"for": "against", "against": "for"}
# A listed reason spares the search for reasons, where only the sides are scored.
NO_SEARCH = {"Something else": "neither"}


def discussions():
    return [labelled_comments.example(), labelled_comments.monuments(), *labelled_comments.comarg()]


def run(each, topic=None, **options):
    options.setdefault("reasons", NO_SEARCH)
    return summarize(each.frame[["text"]], topic or each.topic, verbose=False, **options)


def scores(labels, stances):
    """Count a sided comment as wrong if it is given no side, or is set aside."""
    sided = labels.isin(TURNED)
    right = (labels == stances)[sided]
    counted = stances[stances.isin(SIDES)]
    truth = (labels[labels.isin(SIDES)] == "for").mean()
    merged = stances.where(stances.isin(TURNED), "neither")
    return {
        "sided right": right.mean(),
        "balanced": right.groupby(labels[sided]).mean().mean(),
        "macro F1": f1_score(labels, merged, average="macro") if len(labels) > 4000 else np.nan,
        "share for": (counted == "for").mean(),
        "true share": truth,
    }


def show(rows):
    print((100 * pd.DataFrame(rows).T).round(1).to_string(na_rep=""), end="\n\n", flush=True)


def alone(each, abstain=True):
    found = StanceClassifier.pretrained(abstain=abstain).predict(
        each.frame.assign(topic=each.topic)
    )
    return pd.Series(found).replace("neutral", "neither")


def sides():
    rows = {}
    for each in discussions():
        labels = each.frame["label"]
        rows[each.name] = scores(labels, run(each).comments["stance"])
        rows[f"{each.name}, the reader alone"] = scores(labels, alone(each))
        turned = run(each, each.opposite).comments["stance"].replace(TURNED)
        rows[f"{each.name}, the opposite topic"] = scores(labels, turned)
    claims = list(labelled_comments.arc())
    labels = pd.concat([each.frame["label"] for each in claims], ignore_index=True)
    found = [run(each).comments["stance"] for each in claims]
    rows["ARC, claim by claim"] = scores(labels, pd.concat(found, ignore_index=True))
    rows["ARC, row by row"] = scores(labels, pd.concat(map(alone, claims), ignore_index=True))
    forced = [alone(each, abstain=False) for each in claims]
    rows["ARC, made to choose a side"] = scores(labels, pd.concat(forced, ignore_index=True))
    show(rows)


def reasons():
    rows = {}
    for each in labelled_comments.comarg():
        pairs = each.pairs
        summary = run(each, reasons=dict(zip(pairs["reason"], pairs["stance"], strict=True)))
        given = summary.to_frame().set_index("text")["reasons"].str.split(" | ", regex=False)
        found = [pair.reason.strip() in given[pair.text] for pair in pairs.itertuples()]
        rows[each.name] = {
            "F1": f1_score(pairs["is_given"], found),
            "F1 of all reasons of the true side": f1_score(
                pairs["is_given"], pairs["label"] == pairs["stance"]
            ),
            "matches found for 100 true ones": sum(found) / pairs["is_given"].sum(),
        }
    show(rows)


def ranges():
    """Try the range from before any check on each discussion of 30 comments or more."""
    claims = [each for each in labelled_comments.arc() if len(each.frame) >= 30]
    rows = []
    for each in discussions() + claims:
        labels = each.frame["label"][each.frame["label"].isin(SIDES)]
        for topic, own in ((each.topic, labels), (each.opposite, labels.replace(TURNED))):
            if topic:
                shares = run(each, topic).shares
                truth = own.value_counts(normalize=True).reindex(shares.index, fill_value=0)
                holds = truth.between(shares["low"], shares["high"])
                width = (shares["high"] - shares["low"])[list(TURNED)].mean()
                is_false = ((shares["low"] > 0.5) & (truth <= 0.5)).any()
                rows.append((each.name, *holds, holds[list(TURNED)].all(), width, is_false))
    columns = ["name", "holds for", "against", "neither", "both sides", "width", "false majority"]
    table = pd.DataFrame(rows, columns=columns)
    print(table.groupby("name").size().to_dict())
    show(table.groupby("name").mean().T.to_dict() | {"all": table.mean(numeric_only=True)})


def simulate(guessed, labels, size, n_draws=1000):
    """Draw samples as ``to_check`` would, and compare with the sample's own Wilson interval."""
    truth = (labels.to_numpy()[:, None] == np.array(SIDES)).astype(float)
    true_shares = truth.sum(axis=0) / truth.sum()
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(n_draws):
        order = rng.permutation(len(truth)).tolist()
        known = np.full_like(truth, np.nan)
        marked = known[order[:size]] = truth[order[:size]]
        ours = checked_shares(guessed, known, order, size)
        for side, (estimate, low, high) in enumerate(ours.to_numpy()[:2]):
            own = marked[:, side]
            plain = interval(own.mean(), np.zeros(size), own, size, len(truth))
            holds = low - 1e-9 <= true_shares[side] <= high + 1e-9
            error = estimate - true_shares[side]
            rows.append((holds, high - low, plain[1] - plain[0], error * (side == 0) * 2))
    holds, width, plain_width, bias = np.mean(rows, axis=0)
    return {"hold": holds, "width": width, "narrower": 1 - width / plain_width, "bias": bias}


def intervals(size=60):
    rows = {}
    claims = list(labelled_comments.arc())
    for name, group in [*((each.name, [each]) for each in discussions()), ("ARC", claims)]:
        found = pd.concat([run(each).comments.assign(label=each.frame["label"]) for each in group])
        found = found[found["stance"] != "empty"]
        rows[name] = simulate(chances(found), found["label"], size)
    show(rows | {"mean": pd.DataFrame(rows).mean(axis=1)})


def corrections():
    """Show the change in the accuracy of the other sided comments, in points."""
    rng = np.random.default_rng(0)
    rows = {}
    for each in discussions():
        labels = each.frame["label"]
        before = run(each).comments["stance"] == labels
        read = alone(each) == labels
        sided = labels.isin(TURNED)
        X = each.frame.assign(topic=each.topic)
        kinds = {f"errors {side}": ~before & (labels == side) for side in TURNED}
        for kind, pool in (kinds | {"errors": ~before & sided, "random": sided}).items():
            chosen = rng.permutation(np.flatnonzero(pool))[: 40 if kind == "random" else 12]
            if not len(chosen):
                continue
            rest = sided & ~labels.index.isin(chosen)
            table = pd.DataFrame({"comment_id": chosen + 1, "stance": labels[chosen].to_numpy()})
            after = run(each, corrections=table).comments["stance"] == labels
            model = StanceClassifier(abstain=True).fit(X.iloc[chosen], labels[chosen])
            rows[f"{each.name}, {len(chosen)} {kind}"] = {
                "summarize": after[rest].mean() - before[rest].mean(),
                "fit": (model.predict(X) == labels)[rest].mean() - read[rest].mean(),
            }
    show(rows)


def scorer(name, size=100):
    """Score a reader alone, on as many comments of each side. The time is for full precision."""
    parts = [each.frame.assign(topic=each.topic, name=each.name) for each in discussions()]
    parts += [each.frame.assign(topic=each.topic, name="ARC") for each in labelled_comments.arc()]
    table = pd.concat(parts, ignore_index=True).query("label in ['for', 'against']")
    table = table[table["text"].str.split().str.len() <= 150].sample(frac=1, random_state=0)
    sample = table.groupby(["name", "label"]).head(size // 2)
    model = StanceClassifier.pretrained(name, cache=False)
    model.predict(sample[:1])
    timed = sample[sample["text"].str.split().str.len().between(50, 70)][:10]
    start = time.process_time()
    model.predict(timed)
    print(f"{(time.process_time() - start) / len(timed):.3f} CPU seconds for 60 words")
    # Half precision is four times as fast on this benchmark's processor, and reads much the same.
    with torch.autocast("cpu", enabled=not name.startswith("skarg-")):
        right = model.predict(sample) == sample["label"]
    show({name: right.groupby([sample["name"], sample["label"]]).mean().groupby("name").mean()})


if __name__ == "__main__":
    parts = {each.__name__: each for each in (sides, reasons, ranges, intervals, corrections)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--scorer", help="Score only this reader, on a sample.")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.scorer:
        scorer(options.scorer)
    else:
        for part in options.parts:
            parts[part]()
