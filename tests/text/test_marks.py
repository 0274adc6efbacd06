"""Marks that do not change the meaning change no result, and offsets point into the original."""

import random
import re
import runpy
import string
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skarg
from skarg._text import analyze, clean, context_rows, split_sentences, tokenize
from skarg.datasets import load_sample

DEFINED = runpy.run_path(str(Path(__file__).with_name("marks.py")))
MARKS, ESSAY = DEFINED["MARKS"], DEFINED["ESSAY"]
each_mark = pytest.mark.parametrize("name", MARKS)


def marked(name, text=ESSAY, seed=0):
    return MARKS[name](text, random.Random(seed))


@pytest.fixture(scope="module")
def texts():
    plain = (analyze(document.text).plain for document in load_sample().documents)
    return [ESSAY, *(f"A title\n\n{text}" for text in plain)]


def reading(text):
    analysis = analyze(text)
    return analysis.sentence_words, analysis.sentence_paragraphs.tolist()


@each_mark
def test_words_sentences_and_paragraphs_stay(name, texts):
    assert marked(name) != ESSAY
    for seed, text in enumerate(texts):
        assert reading(marked(name, text, seed)) == reading(text), marked(name, text, seed)


@each_mark
def test_a_span_holds_its_word_and_a_sentence_its_words(name):
    analysis = analyze(text := marked(name))
    assert (analysis.spans[1:, 0] >= analysis.spans[:-1, 1]).all()
    for word, (start, end) in zip(analysis.words, analysis.spans, strict=True):
        if word.isascii() and word.isalpha():
            assert clean(text[start:end]) == word
    found = [tokenize(text[start:end]) for start, end in analysis.sentences]
    if "quotes" not in name and "HTML" not in name:  # These are known only by their surroundings.
        assert found == analysis.sentence_words


def test_marks_combine(texts):
    kinds = [
        ["bold sentences", "footnote numbers", "raised footnotes", "emoji", "links", "code"],
        ["ligatures", "NFD", "no-break spaces", "zero-width", "soft hyphens"],
        ["quotes", "dashes", "headings", "numbers", "br"],
        ["CR", "CRLF and BOM"],
    ]
    rng = random.Random(0)
    for text in texts * 3:
        changed, names = text, [rng.choice(kind) for kind in kinds]
        for name in names:
            changed = MARKS[name](changed, rng)
        assert reading(changed) == reading(text), names


@pytest.mark.parametrize(
    "sentences",
    [
        ["**Keep the pool open.**", "Children swim there."],
        ["Buses cut traffic.12", "They also save money."],
        ["Ask the Dept. of Env. & Transp. about it."],
        ["The Natl. Assoc. of Mfrs. Council agreed.", "It wrote to Acme Intl.", "Then it left."],
        ["We went to Paris.", "Prices rose. 😀", "So what?"],
    ],
)
def test_a_sentence_keeps_the_marks_at_its_edges(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_tags_part_paragraphs():
    analysis = analyze(text := "Keep it open.<br/><br/>It isn&#39;t costly.")
    assert [text[a:b] for a, b in analysis.paragraphs] == ["Keep it open.", "It isn&#39;t costly."]
    assert (analysis.words[6], text[slice(*analysis.spans[6])]) == ("n't", "n&#39;t")


@pytest.mark.parametrize(
    "text",
    [
        "It fell (p < 0.05) if a<b and c>d, or x <y> z.",
        "> 50% of R&D; AT&T and Q&A",
        "# of patients",
        "Use 2*3*4, 2 * 3, a_b_c, f*** and __URL__ with *.txt or *.csv files.",
        "It took ~5 or ~6 m² and 10³ cm³ (½ µg).",
        "See Fig.2 And No.7 Or v1.2 At 10:30:15 In 3.5 Days.",
        "As in [3], x[1] lies in [1, 5] and [sic](really) [REF].",
        "Both pre- and post-war years",
        "- 5 degrees is cold",
        "RÉÉL: São Tomé, Âge, ©2020 Acme™",
        "很好。走吧！再见",
    ],
)
def test_text_that_looks_like_a_mark_stays(text):
    assert analyze(text).plain == text


@pytest.mark.parametrize(
    "word",
    [
        *[
            "chil|dren",
            "com|muters",
            "with|out",
            "in|creasingly",
            "CHIL|DREN",
            "Hamp|shire",
            "glau|coma",
        ],
        *[
            "long-|term",
            "well-|known",
            "self-|esteem",
            "COVID-|19",
            "10-|20",
            "Anglo-|Saxon",
            "face-|to-face",
        ],
    ],
)
def test_a_hyphen_at_a_line_end_stays_only_in_a_compound(word):
    assert clean("the " + re.sub(r"-?\|", "-\n", word)) == "the " + word.replace("|", "")


def test_a_broken_word_is_spelled_as_elsewhere_in_the_text():
    for word in ("co-operate", "outpatient", "letterhead", "robo-calls"):
        broken = re.sub("(co|out|letter|robo)-?", "\\1-\n", word, count=1)
        assert tokenize(f"{word} or {broken}") == tokenize(f"{word} or {word}")


def test_the_short_cut_for_plain_sentences_changes_nothing():
    rng = random.Random(0)
    pieces = [*string.punctuation, *"     ..a1", "word", "The", "chil- dren", "and", "!?" * 20]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(8)))
        assert analyze(text).plain == analyze(text + "\u200b").plain, repr(text)


def test_a_long_run_of_one_mark_is_read_as_three():
    assert reading("Wait" + "." * 30_000 + " Now go.") == reading("Wait... Now go.")
    assert all(len(analyze(run * 30_000).words) <= 6 for run in (". ", "!?", "(", "…", "_", ".\n"))


def test_any_text_gives_words_in_order_within_it():
    rng = random.Random(0)
    pieces = [*"<>&;*_`#[]()!.-\\:\n\n\r\f\t  \xad\u200b\u0301\ud83d😀ﬁ…•²Ã", "â€", "<p>", "</p>"]
    pieces += ["<br>", "&#10;", "&amp;", "](a.b)", "word", "The", "12", "> ", "# ", "---", "[^1]"]
    for _ in range(3000):
        analysis = analyze(text := "".join(rng.choices(pieces, k=rng.randrange(25))))
        starts, ends = analysis.spans.T
        assert ((starts >= 0) & (starts < ends) & (ends <= len(text))).all(), repr(text)
        assert (np.diff(starts) >= 0).all(), repr(text)
        assert "".join(analysis.words) == "".join(analysis.plain.split()), repr(text)
        assert not re.search(r"^\s|\s$|[^\S\n]\s|\s[^\S\n]|\n{3}", analysis.plain), repr(text)
        assert len(analysis.sentences) == len(analysis.sentence_words)


@each_mark
def test_context_columns_stay(name):
    def columns(text):
        spans = analyze(text).spans
        rows = context_rows(text, [(spans[i, 0], spans[i + 3, 1]) for i in (8, 30, 80)])
        return pd.DataFrame(rows).drop(columns=["start", "end"])

    pd.testing.assert_frame_equal(columns(marked(name)), columns(ESSAY))


def test_spans_in_one_sentence_share_the_text_of_its_neighbour():
    first, second = context_rows("It rains. We must act.", [(10, 12), (18, 21)])
    assert first["previous_sentence"] == "It rains."
    assert first["previous_sentence"] is second["previous_sentence"]


def test_the_miner_finds_the_same_components_links_and_fragments():
    def outcome(document, fragments):
        analysis = analyze(document.text)
        return [
            analysis.to_plain([(part.start, part.end) for part in document.components]),
            [part.label for part in document.components],
            [(link.source, link.target) for link in document.links],
            [
                analysis.to_plain(np.add(own[0].span, part.start))
                for part, own in zip(document.components, fragments, strict=True)
            ],
        ], [each.probability for each in [*document.components, *document.links]]

    given = [ESSAY, *map(marked, MARKS)]
    documents, fragments = skarg.ArgumentMiner.pretrained().predict(given, return_fragments=True)
    assert [document.text for document in documents] == given
    (expected, probabilities), *others = map(outcome, documents, fragments)
    assert all(expected)
    for name, found in zip(MARKS, others, strict=True):
        assert found == (expected, pytest.approx(probabilities, abs=1e-4)), name


def test_the_parser_and_both_transformers_read_past_marks():
    plain, pasted = "Fine cafés aren't cheap.", "**Ｆine** cafe\u0301s aren&#8217;t cheap.[2] 😀"
    first, second = skarg.ConstituencyParser().transform([plain, pasted])
    assert first == second

    table = pd.DataFrame({"text": [plain, pasted], "topic": [pasted, plain]})
    trees = skarg.TreeGraphTransformer(context=["topic"]).transform(table)
    np.testing.assert_array_equal(trees[[0]].features, trees[[1]].features)
    assert all(column[0] == column[1] for column in trees.context.values())
    tree = trees[[1]]
    leaves = [tree.texts[0][start:end] for start, end in tree.spans[tree.is_leaf]]
    assert leaves == ["Ｆine", "cafe\u0301s", "are", "n&#8217;t", "cheap", "."]

    arguments = skarg.ArgumentGraphTransformer("skarg-en-1").transform([[plain, pasted]])
    np.testing.assert_array_equal(*arguments.features)


def test_a_row_of_nothing_but_marks_still_gets_a_tree():
    assert skarg.ConstituencyParser().transform(["👍"])[0].leaves() == ["👍"]
    assert skarg.ArgumentMiner.pretrained().predict(["👍<br>"])[0].components == []
