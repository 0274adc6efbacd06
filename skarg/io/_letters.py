"""The text of a letter in a PDF or Word file."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from io import BytesIO
from statistics import median_low
from typing import TYPE_CHECKING

from skarg._text import analyze
from skarg._utils.warning import warn
from skarg.io._shared import _limits
from skarg.io._shared._reading import open_zip

if TYPE_CHECKING:
    from docx.document import Document
    from docx.oxml.text.paragraph import CT_P
    from pypdfium2 import PdfTextPage

LETTERS = (".pdf", ".docx")
# Word keeps an encrypted document in the container of its old format.
_OLD_WORD = b"\xd0\xcf\x11\xe0"
# A text box is stored twice, once for older programs.
_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name()='Fallback'])]"
_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_RUNS = (
    "(w:r | */w:r | */*/w:r | */*/*/w:r)"
    f"[not(ancestor::w:del or ancestor::w:moveFrom or {_HIDDEN})]"
)
# The paragraphs of each note, by the tag and the id of the mark that refers to it.
_Notes = dict[tuple[str, str], list["CT_P"]]
_PARAGRAPH_GAP = 1.25  # in line spacings


def letter_text(content: bytes, name: str) -> str:
    """Return the text of the PDF or .docx file ``name``, with blank lines between paragraphs.

    A file that cannot be read raises a ``ValueError`` that names it and the cause.
    """
    is_pdf = name.lower().endswith(".pdf")
    if find_spec("pypdfium2" if is_pdf else "docx") is None:
        raise ImportError(
            f"Reading {name} needs skarg's extra 'letters'. In your clone of skarg, run: "
            'pip install ".[letters]"'
        )
    check_letter_size(len(content), name)
    text = _pdf_text(content, name) if is_pdf else _word_text(content, name)
    if not any(map(str.isalpha, text)):
        raise ValueError(
            f"{name} holds no text. If it is a scan, run text recognition (OCR) on it."
        )
    return text


def check_letter_size(n_bytes: int, name: str) -> None:
    if n_bytes > _limits.MAX_LETTER_BYTES:
        raise ValueError(
            f"{name} is too large for a letter: it holds {n_bytes:,} bytes, and the limit is "
            f"{_limits.MAX_LETTER_BYTES:,}."
        )


def _pdf_text(content: bytes, name: str) -> str:
    import pypdfium2 as pdfium

    pages = []
    scanned = []
    try:
        with pdfium.PdfDocument(content) as document:
            if len(document) > _limits.MAX_LETTER_PAGES:
                raise ValueError(
                    f"{name} is too long for a letter: it has {len(document):,} pages, and the "
                    f"limit is {_limits.MAX_LETTER_PAGES:,}."
                )
            for number, page in enumerate(document, 1):
                pages.append(_page_text(page.get_textpage()))
                if not pages[-1].strip() and any(page.get_objects()):
                    scanned.append(number)
                page.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise ValueError(f"{name} is encrypted. Save a copy without a password.") from error
        raise ValueError(f"{name} is damaged, or is no PDF file.") from error
    # This joins wrapped lines and broken words, across pages too.
    text = analyze("\n\f".join(pages)).plain
    if scanned and text:
        warn(f"{name}: pages that are pictures were left out: {', '.join(map(str, scanned))}.")
    return text


def _page_text(page: "PdfTextPage") -> str:
    """Return a page's lines, with a blank one where the gap is wider than usual."""
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex as character_at

    def height(offset: int) -> float:
        return page.get_charbox(max(character_at(page, offset), 0), loose=True)[1]

    lines = page.get_text_range().split("\r\n")
    steps = []
    start = 0
    above = None
    for line in lines:
        length = len(line.encode("utf-16-le")) // 2  # PDFium counts in these units.
        steps.append(above - height(start) if length and above is not None else 0.0)
        if length:
            above = height(start + length - 1)
        start += length + len("\r\n")
    downward = sorted(step for step in steps if step > 1)
    # In a short letter, half of the gaps may lie between paragraphs.
    usual = median_low(downward[: len(downward) // 2 + 1] or [0.0])
    spaced = [
        f"\n{line}" if step > _PARAGRAPH_GAP * usual else line
        for line, step in zip(lines, steps, strict=True)
    ]
    # PDFium joins the lines around a hyphen, and leaves this mark in its place.
    return "\n".join(spaced).replace("\ufffe", "-\n")


def _word_text(content: bytes, name: str) -> str:
    """Return the body with its tables, text boxes and notes, with tracked changes accepted."""
    import docx

    if content.startswith(_OLD_WORD):
        raise ValueError(
            f"{name} is encrypted, or in Word's old format. Save it as .docx without a password."
        )
    try:
        with open_zip(BytesIO(content), name) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
    except ValueError as error:
        raise ValueError(f"{name} is damaged, too large, or no Word file.") from error
    check_letter_size(unpacked, name)
    try:
        document = docx.Document(BytesIO(content))
        body = document.element.body.xpath(_PARAGRAPHS)
        paragraphs = list(_paragraph_texts(body, _notes(document)))
    except Exception as error:  # python-docx passes on whatever zipfile, zlib and lxml raise.
        raise ValueError(f"{name} is damaged, or is no Word file.") from error
    return "\n\n".join(filter(None, paragraphs))


def _notes(document: "Document") -> _Notes:
    """Return the footnotes and endnotes, which python-docx does not read itself."""
    from docx.opc.constants import RELATIONSHIP_TYPE
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsmap, qn

    notes = {}
    for relation in document.part.rels.values():
        if relation.reltype in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
            for note in parse_xml(relation.target_part.blob).xpath("*"):
                mark = f"{note.tag}Reference", note.get(qn("w:id"))
                notes[mark] = note.xpath(_PARAGRAPHS, namespaces=nsmap)
    return notes


def _paragraph_texts(paragraphs: Iterable["CT_P"], notes: _Notes) -> Iterator[str]:
    """Yield each paragraph and then its notes, so that a signature stays at the end."""
    from docx.oxml.ns import qn

    mark_tags = qn("w:footnoteReference"), qn("w:endnoteReference")
    for paragraph in paragraphs:
        runs = paragraph.xpath(_RUNS)
        yield "".join(run.text for run in runs).strip()
        marks = (mark for run in runs for mark in run.iterchildren(*mark_tags))
        for mark in marks:
            note = notes.pop((mark.tag, mark.get(qn("w:id"))), [])
            yield from _paragraph_texts(note, notes)
