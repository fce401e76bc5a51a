"""Markdown and LaTeX as HTML and MathML, which a browser draws without a script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape, unescape
from typing import TYPE_CHECKING

from markupsafe import Markup

from .text import printable

if TYPE_CHECKING:  # The parsers are slow to import, and many pages need none.
    from xml.etree.ElementTree import Element

    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

MAX_FORMULA = 2000
BRACKETED = re.compile(r"\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
# Prices are not formulas: `$x$` has no space inside its dollar signs, and no digit outside them.
IN_A_COMMENT = re.compile(
    rf"({BRACKETED.pattern}|\$\$(.+?)\$\$|(?<![\\\d])\$(?!\s)([^$\n]+?)(?<!\s)\$(?!\d))", re.DOTALL
)
# A few nested macros can expand to millions of symbols.
DEFINES_A_MACRO = re.compile(r"\\(newcommand|newenvironment|def|DeclareMathOperator)(?![a-zA-Z])")
# None of these can link, fetch, hide text or move it over the page.
ELEMENTS = frozenset(
    {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mfrac", "msqrt", "mroot"}
    | {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"}
)
ATTRIBUTES = frozenset(
    {"display", "displaystyle", "mathvariant", "accent", "fence", "form", "stretchy", "columnalign"}
)
SMALL_LENGTH = re.compile(r"[0-2](\.\d+)?(em)?")


def student_html(markdown: str) -> Markup:
    """Raw HTML, links and images stay the text that was typed."""
    return Markup(_parser(trusted=False).render(markdown))


def comment_html(comment: str) -> Markup:
    """A marker's words stay as they were typed, but for the formulas."""
    comment, html, done = printable(comment), [], 0
    for found in IN_A_COMMENT.finditer(comment):
        latex = next(filter(None, found.groups()[1:]))
        html += [escape(comment[done : found.start()]), formula(latex.strip(), block=False)]
        done = found.end()
    return Markup("".join([*html, escape(comment[done:])]))


@cache
def kit_html(markdown: str) -> Markup:
    """For lessons, questions and model answers, which are trusted like the rest of a kit."""
    return Markup(_parser(trusted=True).render(markdown))


@cache
def _parser(trusted: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("commonmark", {"html": trusted}).enable(["table", "strikethrough"])
    if not trusted:
        parser.disable(["link", "autolink", "image", "reference"])
    parser.inline.ruler.before("escape", "bracketed_math", _bracketed_math)
    parser.use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    for kind in "math_inline", "math_inline_double", "math_block", "amsmath":
        parser.add_render_rule(kind, _math)
    for kind in "heading_open", "heading_close":
        parser.add_render_rule(kind, _subheading)
    return parser


def _bracketed_math(state: StateInline, silent: bool) -> bool:
    """Parse LaTeX's own delimiters. The ready-made plug-in drops the words after a formula."""
    found = BRACKETED.match(state.src, state.pos, min(state.posMax, state.pos + MAX_FORMULA))
    if not found:
        return False
    if not silent:
        token = state.push("math_inline" if found[1] else "math_inline_double", "math", 0)
        token.content = found[1] or found[2]
    state.pos = found.end()
    return True


def _subheading(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """Every heading in the text ranks below the page's own headings."""
    return "<h4>" if tokens[at].nesting > 0 else "</h4>\n"


def _math(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    return formula(tokens[at].content.strip(), block=tokens[at].type != "math_inline")


@lru_cache(maxsize=4096)
def formula(latex: str, block: bool) -> str:
    """A formula that cannot be drawn is shown as it was typed."""
    from latex2mathml.converter import convert_to_element

    typed = f'<code title="This formula could not be drawn">{escape(latex)}</code>'
    if len(latex) > MAX_FORMULA or DEFINES_A_MACRO.search(latex):
        return typed
    # The converter aligns the rows of `align*`, and does not know its twin `aligned`.
    latex = latex.replace("{aligned}", "{align*}")
    # Whoever types 80% means a percentage, and not that the rest of the line is a comment.
    latex = re.sub(r"(?<!\\)%", r"\\%", latex)
    try:
        return _mathml(convert_to_element(latex, display="block" if block else "inline"))
    except Exception:  # The converter's errors have no common base.
        return typed


def _mathml(element: Element) -> str:
    """The converter's own serialiser would let the markup in `\\text{<b>}` through."""
    tag = element.tag if element.tag in ELEMENTS else "mrow"
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.attrib.items()
        if name in ATTRIBUTES
        or (name in ("width", "linethickness") and SMALL_LENGTH.fullmatch(value))
    )
    content = escape(unescape(element.text or "")) + "".join(map(_mathml, element))
    return f"<{tag}{attributes}>{content}</{tag}>"
