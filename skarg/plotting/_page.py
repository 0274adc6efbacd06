"""What the HTML reports share: one offline file, in which users' text stays text."""

import base64
import hashlib
import html
import re
from importlib.resources import files

_UNENCODABLE = re.compile("[\0\ud800-\udfff]")


def escape(value: object) -> str:
    """Return HTML that shows ``value`` as text, in an element or in a quoted attribute."""
    return _UNENCODABLE.sub("\ufffd", html.escape(str(value))).replace("\r", "&#13;")


def page(assets: str, title: str, body: str, more_css: str = "") -> str:
    """Return a whole page, with the style sheet and the script that are named ``assets``."""
    names = ("_page.css", f"{assets}.css", f"{assets}.js")
    base, css, script = (files("skarg.plotting").joinpath(n).read_text("utf-8") for n in names)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The browser then runs this script and no other, and fetches nothing.
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{base}{css}{more_css}</style></head>\n"
        f"<body>{body}\n<script>{script}</script></body></html>\n"
    )
