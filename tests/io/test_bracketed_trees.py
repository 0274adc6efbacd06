import pytest
from nltk import Tree

from skarg.io import read_trees, write_trees

pytestmark = pytest.mark.filterwarnings("error")

PENN = """*x* A header *x*
# sent_id = 1
( (S (NP-SBJ-1 (PRP We))
     (VP (VBP want)
         (S (NP-SBJ (-NONE- *-1))
            (VP=2 (# #) (-LRB- -LRB-))))))
((NP (NN well-being)))(TOP (UH Yes))
"""


def read(folder, content, **options):
    (folder / "a.mrg").write_bytes(content.encode())
    return read_trees(folder, **options)


def test_layouts_and_unlabelled_roots(tmp_path):
    first = Tree.fromstring(PENN.split("\n", 2)[2].split("\n((")[0])
    first.set_label("ROOT")
    others = map(Tree.fromstring, ["(ROOT (NP (NN well-being)))", "(TOP (UH Yes))"])
    assert read(tmp_path, PENN) == read(tmp_path, PENN.replace("\n", "\r")) == [first, *others]


def test_traces_and_function_tags(tmp_path):
    assert read(tmp_path, PENN, traces=False, function_tags=False)[0] == Tree.fromstring(
        "(ROOT (S (NP (PRP We)) (VP (VBP want) (S (VP (# #) (-LRB- -LRB-))))))"
    )
    with pytest.warns(UserWarning, match="line 2: skipped a tree of traces"):
        assert read(tmp_path, "(A b)\n(S (-NONE- *))", traces=False) == [Tree("A", ["b"])]


def test_unlabelled_inner_brackets_are_removed(tmp_path):
    assert read(tmp_path, "(S ((A a) (B b)))") == [Tree.fromstring("(S (A a) (B b))")]


def test_a_backslash_is_a_word(tmp_path):
    (tree,) = read(tmp_path, "(S (SYM \\) (\\ a))")
    assert Tree.fromstring(str(tree)).pos() == [("-BSL-", "SYM"), ("a", "-BSL-")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("( (S (NN a))\n( (S (NN b)))", "starts here is missing a '\\)'"),
        ("(S (NN a)))", "found '\\)' outside any tree"),
        ("Some text.", "found 'Some' outside any tree"),
        ("(ROOT )", "has no words"),
        ("(())", "has no words"),
        ("(S " * 100_000, "deeper than the limit of 200"),
        ("(S" + " a" * 10_001 + ")", "more words than the limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_file_and_line(tmp_path, line, message):
    with pytest.raises(ValueError, match=rf"a\.mrg, line 2: .*{message}"):
        read(tmp_path, f"(A b)\n{line}")


def test_the_deepest_tree_is_usable(tmp_path):
    (tree,) = read(tmp_path, "(S " * 200 + "a" + ")" * 200)
    assert Tree.fromstring(str(tree)).height() == 201
    with pytest.raises(ValueError, match="Tree 0 is deeper"):
        write_trees([Tree("S", [tree])], tmp_path / "b.mrg")


def test_written_words_read_back_in_nltk(tmp_path):
    words = ["Acme(r)", ":)", "(555)010-0199", "[sic]"]
    write_trees([Tree("S", [Tree("X", [word]) for word in words])], tmp_path / "a.mrg")
    leaves = Tree.fromstring((tmp_path / "a.mrg").read_text()).leaves()
    assert leaves == ["Acme-LRB-r-RRB-", ":-RRB-", "-LRB-555-RRB-010-0199", "[sic]"]
    with pytest.warns(UserWarning, match="'New York' to 'New_York'"):
        write_trees([Tree("NP", ["New York"])], tmp_path / "a.mrg")


def test_indented_layout(tmp_path):
    tree = Tree.fromstring("(S (NP (PRP We)) (VP (VBP act)))")
    write_trees([tree], tmp_path / "a.mrg", indent=True)
    assert (tmp_path / "a.mrg").read_text() == "(S\n  (NP (PRP We))\n  (VP (VBP act)))\n"
    with pytest.raises(TypeError, match=r"pass \[tree\]"):
        write_trees(tree, tmp_path / "a.mrg")
