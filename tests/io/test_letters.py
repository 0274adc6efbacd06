import sys
from io import BytesIO

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from skarg.cli._settings import Reading
from skarg.cli._sources import texts
from skarg.discussions._attachments import read_attachments
from skarg.io import letter_text
from skarg.io._shared import _limits

PICTURE = "0 0 99 99 re f"
# The keys fit no empty password.
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"


def typed(*lines, spacing=14):
    shown = " ".join(f"({line}) Tj T*" if line else "T*" for line in lines)
    return f"BT /F 11 Tf {spacing} TL 72 720 Td {shown} ET"


def pdf(*pages, trailer=""):
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}{contents}>>")
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    body = "".join(f"{i} 0 obj\n{each}\nendobj\n" for i, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def word(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


@pytest.mark.parametrize("spacing", [14, 28])
def test_a_pdf_gives_paragraphs(spacing):
    first = typed(
        "The pool should stay open, since it is where all of our chil-",
        "dren learn to swim, and the next one is twelve miles away.",
        "",
        "The roof can be mended for far less than the report says, and",
        "the club has offered to raise a good part of that sum from",
        spacing=spacing,
    )
    assert letter_text(pdf(first, typed("its own members.")), "a.PDF").split("\n\n") == [
        "The pool should stay open, since it is where all of our children learn to swim, and the "
        "next one is twelve miles away.",
        "The roof can be mended for far less than the report says, and the club has offered to "
        "raise a good part of that sum from its own members.",
    ]


def test_a_scanned_page_among_typed_ones_is_named():
    with pytest.warns(UserWarning, match=r"a\.pdf: pages that are pictures .*: 2\."):
        assert letter_text(pdf(typed("Keep it."), PICTURE, ""), "a.pdf") == "Keep it."


def test_word_gives_tables_and_accepts_tracked_changes():
    document = docx.Document()
    paragraph = document.add_paragraph("We do ")._p
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>not</w:t></w:r></w:ins>"))
    paragraph.append(parse_xml(f"<w:moveFrom {nsdecls('w')}><w:r><w:t>x</w:t></w:r></w:moveFrom>"))
    document.add_table(1, 1).cell(0, 0).text = "It is dear."
    document.add_paragraph("Yours,\nthe club")
    assert letter_text(saved(document), "a.docx") == "We do not\n\nIt is dear.\n\nYours,\nthe club"


@pytest.mark.parametrize(
    ("value", "is_shown"),
    [(None, False), ("1", False), ("true", False), ("on", False), ("0", True), ("false", True)],
)
def test_hidden_text_is_left_out_however_it_is_marked(value, is_shown):
    document = docx.Document()
    paragraph = document.add_paragraph("Keep it.")._p
    vanish = f'<w:vanish w:val="{value}"/>' if value else "<w:vanish/>"
    run = f"<w:r {nsdecls('w')}><w:rPr>{vanish}</w:rPr><w:t> Draft.</w:t></w:r>"
    paragraph.append(parse_xml(run))
    assert letter_text(saved(document), "a.docx") == ("Keep it. Draft." if is_shown else "Keep it.")


def add_notes(document, kind, texts):
    notes = "".join(
        f'<w:{kind} w:id="{id}"><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:{kind}>'
        for id, text in enumerate(texts, 1)
    )
    xml = f"<w:{kind}s {nsdecls('w')}>{notes}</w:{kind}s>"
    content_type = getattr(CONTENT_TYPE, f"WML_{kind.upper()}S")
    part = Part(PackURI(f"/word/{kind}s.xml"), content_type, xml.encode())
    document.part.relate_to(part, getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))


def test_notes_follow_their_paragraphs_unless_their_marks_are_deleted():
    document = docx.Document()
    add_notes(document, "footnote", ["Withdrawn.", "It does not pay."])
    add_notes(document, "endnote", ["See the audit."])
    first = document.add_paragraph("Close it.")._p
    deleted = '<w:r><w:footnoteReference w:id="1"/></w:r>'
    first.append(parse_xml(f"<w:del {nsdecls('w')}>{deleted}</w:del>"))
    first.append(parse_xml(f'<w:r {nsdecls("w")}><w:footnoteReference w:id="2"/></w:r>'))
    second = document.add_paragraph("It is dear.")._p
    second.append(parse_xml(f'<w:r {nsdecls("w")}><w:endnoteReference w:id="1"/></w:r>'))
    document.add_paragraph("The club")
    paragraphs = letter_text(saved(document), "a.docx").split("\n\n")
    assert paragraphs == [
        "Close it.",
        "It does not pay.",
        "It is dear.",
        "See the audit.",
        "The club",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(PICTURE), "scan"),
        ("a.pdf", pdf(typed("Secret"), trailer=LOCK), "encrypted"),
        ("a.pdf", pdf(typed("Cut"))[:60], "damaged"),
        ("a.pdf", b"", "damaged"),
        ("a.pdf", pdf(*[""] * 1001), "1,001 pages"),
        ("a.docx", word(), "no text"),
        ("a.docx", word("Cut")[:900], "damaged"),
        ("a.docx", b"PK\x05\x06" + bytes(18), "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
    ],
    ids=range(9),
)
def test_an_unreadable_letter_is_named_with_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=f"{name} .*{cause}"):
        letter_text(content, name)


def test_the_size_limit_holds_for_the_unpacked_file(monkeypatch):
    content = word("Keep it.")
    monkeypatch.setattr(_limits, "MAX_LETTER_BYTES", len(content))
    with pytest.raises(ValueError, match=r"a\.docx is too large"):
        letter_text(content, "a.docx")


@pytest.mark.parametrize(("name", "library"), [("a.pdf", "pypdfium2"), ("a.docx", "docx")])
def test_the_missing_extra_is_named(name, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=r"\[letters\]"):
        letter_text(b"", name)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "post"
    (folder / "in").mkdir(parents=True)
    (folder / "a.pdf").write_bytes(pdf(typed("Keep it.")))
    (folder / "in" / "Club, the.docx").write_bytes(word("Mend it."))
    (folder / "scan.pdf").write_bytes(pdf(PICTURE))
    return folder


def test_the_command_reads_a_folder_of_letters_or_one(folder):
    with texts(str(folder), Reading()) as source, pytest.warns(UserWarning, match="scan.pdf holds"):
        found = {each.id: each.text for each in source}
    assert found == {"a": "Keep it.", "in/Club, the": "Mend it."}
    with texts(str(folder / "a.pdf"), Reading()) as source:
        assert [each.text for each in source] == ["Keep it."]


@pytest.mark.parametrize("separator", ["; ", ",", ", ", " ", "\n", " | "])
def test_a_cell_names_several_files(folder, separator):
    (folder / "b.txt").write_text("Heat it.", encoding="utf-16")
    cell = separator.join(["a.pdf", "in\\Club, the.docx", "b.txt"])
    expected = ["", "Keep it.\n\nMend it.\n\nHeat it.", ""]
    assert read_attachments(["", cell, "N/A"], folder) == (expected, {})


def test_unread_attachments_are_listed_by_row(folder):
    secret = folder.parent / "secret.txt"
    secret.write_text("Private.")
    (folder / "link.txt").symlink_to(secret)
    (folder / "photo.jpg").write_bytes(b"x")
    causes = {
        "a.pdf; scan.pdf": "scan.pdf holds no text",
        "../secret.txt": "outside",
        str(secret): "outside",
        "link.txt": "outside",
        "https://example.org/a.pdf": "is a link",
        "gone.pdf": "not found",
        "photo.jpg": "not a PDF",
        "a\0.txt": "no file",
    }
    found, problems = read_attachments(list(causes), folder)
    assert found == ["Keep it."] + [""] * 7
    for row, cause in enumerate(causes.values()):
        assert cause in problems[row]
