"""CPU time of starting, mining and parsing, beside a checkout of another release.

Each run is a process of its own with one thread and an empty cache, and the two versions take
turns. The least time counts, since other work on the machine only ever adds to it.

A row whose name ends in "default" uses each version's own default miner. The others use
skarg-cdcp-1, which both have.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
MINER = "skarg-cdcp-1"
# What torch, oneDNN, MKL, NumPy and numba would use on a processor that stops at AVX2.
WITHOUT_VNNI = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+f16c,+bmi2",
}
TIMED = """
import gc, json, sys, time, skarg
texts = json.load(open(sys.argv[1]))
work = {}
work(["Loading and compiling are not timed, so we should do them first.", "It pays. We must act."])
gc.collect()
start = time.process_time()
work(texts)
print(time.process_time() - start)
"""
# The command itself, timed from its second call, so that starting does not hide the difference.
COMMAND = """
import sys, time
from skarg.cli import main
warm_up, texts, *options = sys.argv[1:]
assert not main(["mine", warm_up, *options])
start = time.process_time()
assert not main(["mine", texts, *options])
print(time.process_time() - start)
"""


def run(checkout, folder, arguments, variables, status=0):
    """Return the seconds that a process printed or else took, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as printed:
        own = {"PYTHONPATH": str(checkout), "SKARG_CACHE": cache, "OMP_NUM_THREADS": "1"}
        with subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | own | variables,
            stdout=subprocess.PIPE,
            stderr=printed,
        ) as process:
            output = process.stdout.read()
            _, code, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        if os.waitstatus_to_exitcode(code) != status:
            raise RuntimeError(printed.read().decode())
    seconds = float(output) if arguments[0] == "-c" else usage.ru_utime + usage.ru_stime
    return seconds, usage.ru_maxrss / 1024


def write_inputs(folder, n_words, n_sentences):
    from skarg.datasets import load_abstrct, load_cdcp

    texts, total = [], 0
    for document in load_cdcp("test").documents + load_cdcp("train").documents:
        if total < n_words:
            texts.append(document.text)
            total += len(document.text.split())
    table = load_abstrct("train").frame.drop_duplicates("text").sample(n_sentences, random_state=0)
    (folder / "one.txt").write_text("We should ban cars because they pollute.\n")
    (folder / "warm.txt").write_text("We should act now. Delay raises the cost. It pays.\n")
    (folder / "texts.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    (folder / "texts.json").write_text(json.dumps(texts))
    (folder / "sentences.json").write_text(json.dumps(table["text"].tolist()))
    return total


def main():
    model = ["--model", str(HERE / "skarg" / "mining" / "models" / f"{MINER}.skarg")]
    mine = TIMED.format(f"skarg.ArgumentMiner.pretrained({MINER!r}).predict")
    mine_default = TIMED.format("skarg.ArgumentMiner.pretrained().predict")
    parse = TIMED.format("skarg.ConstituencyParser(verbose=False).transform")
    command = ["-c", COMMAND, "warm.txt", "texts.jsonl", "--out"]
    rows = {
        "start": (["-m", "skarg", "mine", "one.txt", *model], {}),
        "start-default": (["-m", "skarg", "mine", "one.txt"], {}),
        "mine": (["-c", mine, "texts.json"], {}),
        "mine-default": (["-c", mine_default, "texts.json"], {}),
        "jsonl": ([*command, "out.jsonl", *model], {}),
        "html": ([*command, "out.html", *model], {}),
        "jsonl-default": ([*command, "out.jsonl"], {}),
        "html-default": ([*command, "out.html"], {}),
        "parse": (["-c", parse, "sentences.json"], {}),
        "parse-avx2": (["-c", parse, "sentences.json"], WITHOUT_VNNI),
        "missing": (["-m", "skarg", "mine", "missing.txt"], {}, 1),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the folder that holds the other skarg/")
    parser.add_argument("--rows", nargs="+", choices=rows, default=list(rows))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--words", type=int, default=20_000)
    parser.add_argument("--sentences", type=int, default=500)
    options = parser.parse_args()
    if not (options.release / "skarg").is_dir():
        parser.error(f"{options.release} holds no skarg/ folder")
    checkouts, times = (options.release.resolve(), HERE), {}
    with tempfile.TemporaryDirectory() as folder:
        n_words = write_inputs(Path(folder), options.words, options.sentences)
        print(f"{n_words} words of CDCP, {options.sentences} sentences of AbstRCT")
        for name in options.rows:
            runs = [
                [run(c, folder, *rows[name]) for c in checkouts] for _ in range(options.repeats)
            ]
            (old, old_mb), (new, new_mb) = map(min, zip(*runs, strict=True))
            times[name] = old, new
            ratios = " ".join(f"{theirs[0] / ours[0]:.2f}" for theirs, ours in runs)
            print(
                f"{name}: {old:.2f} s and {old_mb:.0f} MB, now {new:.2f} s and {new_mb:.0f} MB; "
                f"{new / old:.2f} of the time, {old / new:.2f}× (by turn: {ratios})",
                flush=True,
            )
            if name.startswith("mine"):
                print(f"{name}: {n_words / old:.0f} words a CPU second, now {n_words / new:.0f}")
    for html, jsonl in (("html", "jsonl"), ("html-default", "jsonl-default")):
        if {html, jsonl} <= times.keys():
            old, new = (a / b - 1 for a, b in zip(times[html], times[jsonl], strict=True))
            print(f"{html}: explanations and HTML add {old:+.0%}, now {new:+.0%}")


if __name__ == "__main__":
    main()
