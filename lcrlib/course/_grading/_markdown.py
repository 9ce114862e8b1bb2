"""Students' Markdown and outputs as HTML that runs nothing and fetches nothing."""

import re
from functools import lru_cache
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

_MAX_TEXT = 50_000  # characters shown of one cell, apart from its images
_IMAGE = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]+", re.A)
_HTML_TAGS = (
    "a b blockquote br caption center code del div em font h1 h2 h3 h4 h5 h6 hr i img li ol p pre "
    "s span strong sub sup table tbody td tfoot th thead tr u ul"
)
_MATH_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_ATTRIBUTES = (
    "accent alt colspan columnalign display displaystyle fence form href linethickness lspace "
    "mathvariant maxsize minsize notation rowspan rspace scriptlevel src start stretchy width"
)


def _formula(tex: str, options: dict[str, Any] | None = None) -> str:
    is_inline = options is not None and not options["display_mode"]
    # Spellings that MathJax takes and the converter does not.
    tex = re.sub(r"(\\math[a-z]+) +(\w)", r"\1{\2}", tex)
    tex = re.sub(r"\\(begin|end)\{equation\*?\}", "", tex)
    tex = re.sub(r"\{(aligned|align|eqnarray\*?|gather\*?)\}", "{align*}", tex)
    try:
        mathml = convert(tex, display="inline" if is_inline else "block")
    except Exception:  # each kind of mistake in the TeX has an exception of its own
        return f"<code>{escape(tex)}</code>"
    # The converter does not escape the words of \text{...}.
    return re.sub("(?<=<mtext>).*?(?=</mtext>)", lambda m: m[0].replace("<", "&lt;"), mathml)


def _typed_html(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Tags for layout take effect. Anything else in angle brackets is shown as it was typed."""
    html = tokens[index].content
    tags = {name.lower() for name in re.findall(r"</?([^\s/>]+)", html)}
    is_prose = re.search(r"<\w+\s+\w+(\s+\w|\s*>)", html)  # such as a<b and c>d
    return html if tags <= set(_HTML_TAGS.split()) and not is_prose else escape(html)


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    image = tokens[index]
    return f'<img src="{escape(image.attrs["src"])}" alt="{escape(image.content or "An image")}">'


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.use(dollarmath_plugin, double_inline=True, renderer=_formula)
_MARKDOWN.use(amsmath_plugin, renderer=_formula)
_MARKDOWN.add_render_rule("html_block", _typed_html)
_MARKDOWN.add_render_rule("html_inline", _typed_html)
_MARKDOWN.add_render_rule("image", _image)


@lru_cache(maxsize=4096)
def render(text: str, is_html: bool = False) -> str:
    """Markdown, or a cell's HTML output, as HTML. Formulas become MathML, which needs no script."""
    images: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:  # so that they are neither parsed nor cut
        name = f"pasted-image-{len(images)}"
        images[name] = match[0]
        return name

    def allowed(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return images.get(value)
        return None if attribute == "href" and tag != "a" else value

    text = _IMAGE.sub(set_aside, text)
    html = text[:_MAX_TEXT] if is_html else _MARKDOWN.render(text[:_MAX_TEXT])
    html = nh3.clean(
        html,
        tags={*_HTML_TAGS.split(), *_MATH_TAGS.split()},
        attributes={"*": set(_ATTRIBUTES.split())},
        attribute_filter=allowed,
        url_schemes={"http", "https"},
    )
    html = re.sub(
        r"<img(?![^>]* src=)[^>]*>", "<em>[An image that is not in the notebook]</em>", html
    )
    if len(text) > _MAX_TEXT:
        html += "<p><em>[This is too long, and the rest is left out.]</em></p>"
    return html
