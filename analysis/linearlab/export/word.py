"""A Word file: the results in words, native tables with a journal's three rules, and the methods paragraph."""

import io
import re
from copy import deepcopy
from datetime import UTC, datetime

import docx
import numpy as np
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from linearlab.export.paper import Paper
from linearlab.export.report_table import ReportTable
from linearlab.presentation import wording
from linearlab.presentation.narrative import sentences

_FONT = "Times New Roman"
_LETTER, _PADDING = Pt(5), Pt(12)
_LONGEST_LINE = 36
_ROWS_KEPT_TOGETHER = 30
# python-docx has no calls for borders or repeated headings.
_RULE = 'w:val="single" w:sz="{}" w:color="000000"'
_RULES = f"<w:tblBorders {nsdecls('w')}><w:top {_RULE.format(8)}/><w:bottom {_RULE.format(8)}/></w:tblBorders>"
_UNDER_HEADING = f"<w:tcBorders {nsdecls('w')}><w:bottom {_RULE.format(4)}/></w:tcBorders>"
_REPEATED = f"<w:tblHeader {nsdecls('w')}/>"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def word(paper: Paper) -> bytes:
    fit, document = paper.fit, _styled(paper.tables)
    title = _plain(f"{wording.model_title(fit.model)} of {wording.response_name(fit.model, with_unit=False)}")
    document.core_properties.title = title[:255]
    document.add_heading(title, 1)
    document.add_paragraph(_plain(" ".join(sentences(fit.model))))
    for finding in dict.fromkeys([*fit.findings, *fit.table.findings]):
        if finding.severity == "warning":
            document.add_paragraph(_plain(f"Warning: {finding}"))
    for number, table in enumerate(paper.tables, 1):
        _add_table(document, number, table)
    document.add_heading("Methods", 1)
    document.add_paragraph(_plain(paper.methods))
    return _saved(document)


def word_of_table(table: ReportTable) -> bytes:
    _add_table(document := _styled([table]), 1, table)
    return _saved(document)


def _saved(document: Document) -> bytes:
    about = document.core_properties
    about.author = about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime.now(UTC)
    document.save(content := io.BytesIO())
    return content.getvalue()


def _styled(tables: list[ReportTable]) -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height, page.left_margin, page.right_margin = Cm(21), Cm(29.7), Cm(2), Cm(2)
    if any(_needs(table)[0].sum() > _text_width(document) for table in tables):
        page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, page.page_height, page.page_width
    # Points: the size, and the space before and after.
    sizes = {"Normal": (11, 0, 6), "Heading 1": (13, 14, 6), "Caption": (10, 16, 4), "Table note": (8.5, 4, 6)}
    for name, (size, before, after) in (sizes | dict.fromkeys(["Table text", "Table figure"], (9, 1.5, 1.5))).items():
        styles = document.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for fonts in style.element.xpath(".//w:rFonts"):  # A theme's font would outrank the one named.
            fonts.getparent().remove(fonts)
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    document.styles["Table figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.styles["Caption"].paragraph_format.keep_with_next = True
    return document


def _add_table(document: Document, number: int, found: ReportTable) -> None:
    document.add_paragraph(_plain(f"Table {number}. {found.title}"), "Caption")
    text = found.text.reset_index(allow_duplicates=True).map(_plain)
    headings = [_plain(heading) for heading in text.columns]
    table = document.add_table(2, len(headings))
    table.autofit = False
    table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(parse_xml(_RULES))
    widths = _widths(found, _text_width(document))
    head, blank = table.rows
    for at, (column, heading) in enumerate(zip(table.columns, headings, strict=True)):
        column.width = int(widths[at])
        for cell in (head.cells[at], blank.cells[at]):
            cell.width, cell.paragraphs[0].style = column.width, "Table figure" if at else "Table text"
            cell.paragraphs[0].paragraph_format.keep_with_next = len(text) <= _ROWS_KEPT_TOGETHER
        head.cells[at].paragraphs[0].add_run(heading).bold = True
        head.cells[at]._tc.get_or_add_tcPr().append(parse_xml(_UNDER_HEADING))
    head._tr.get_or_add_trPr().append(parse_xml(_REPEATED))
    # A copy of one styled row is far faster than styling each cell.
    for values in text.itertuples(index=False):
        blank._tr.addprevious(row := deepcopy(blank._tr))
        for paragraph, value in zip(row.iter(qn("w:p")), values, strict=True):
            Paragraph(paragraph, table).add_run(value)
    table._tbl.remove(blank._tr)
    document.add_paragraph(_plain(found.note), "Table note")


def _text_width(document: Document) -> int:
    page = document.sections[0]
    return (page.page_width or 0) - 2 * (page.left_margin or 0)


def _needs(found: ReportTable) -> np.ndarray:
    """For each column, the width at which no word breaks, and that at which no cell does."""
    needs = []
    for heading, cells in found.text.reset_index(allow_duplicates=True).items():
        word = max(map(len, " ".join([str(heading), *cells]).split()), default=0) + 1
        needs.append(np.minimum([word, max(word, *map(len, cells))], _LONGEST_LINE))
    return np.transpose(needs) * _LETTER + _PADDING


def _widths(found: ReportTable, room: int) -> np.ndarray:
    least, wanted = _needs(found)
    if least.sum() >= room:
        return least * room / least.sum()
    if wanted.sum() > room:
        return least + (wanted - least) * (room - least.sum()) / (wanted - least).sum()
    return wanted * min(room / wanted.sum(), 1.4)


def _plain(text: object) -> str:
    return _NOT_IN_XML.sub(" ", str(text))
