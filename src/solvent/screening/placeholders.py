"""Refuses text in which a template's blank, such as [Your name], was left unfilled."""

import re

from solvent.core.errors import SolventError
from solvent.core.text import line

_FIELD = (
    r"name|firstname|lastname|surname|company|business|organi[sz]ation|recipient|client|customer|prospect|contact|"
    r"sender|subject|title|topic|product|service|price|amount|date|time|deadline|link|url|website|e-?mail|phone|"
    r"address|city|location|industry|role|position|signature|placeholder"
)
_QUALIFIER = (
    r"first|last|full|their|the|my|our|job|hiring|manager|owner|founder|store|shop|brand|project|payment|agent|"
    rf"specific|relevant|number|line|info|information|details|here|{_FIELD}"
)
_WORD = r"[^\W_][\w'\u2019/,.-]*+"
_BLANK = (
    rf"(?:your|insert|enter|fill[ _-]in|placeholder|todo|tbd)(?:[ _:-]+{_WORD}){{1,8}}|todo|tbd"
    rf"|(?:[a-z]+[ _-]){{1,3}}goes[ _-]here"
    rf"|(?:(?:{_QUALIFIER})(?:['\u2019]s)?[ _./-]){{0,2}}(?:{_FIELD})(?:[ _-](?:{_QUALIFIER})){{0,2}}"
)
_PLACEHOLDER = (
    rf"\[(?<![\w\])]\[) ?(?:{_BLANK}) ?\](?![(\[]|: *(?:https?:|mailto:|[/#]))"
    rf"|<(?<![\w/]<)(?!(?:title|link|address|time)>)(?:{_BLANK})>"
    rf"|\{{(?<![\w/={{]\{{)(?:{_BLANK})\}}"
    r"|\{\{(?<![=$]\{\{) ?[a-z_][\w. -]{0,40}(?:\|[^{}\n]{1,40})?\}\}"
    r"|\*\|[a-z_]{3,30}\|\*|%(?:first_?name|last_?name|name|company)%"
    r"|lorem ipsum dolor|(?-i:(?:YOUR|INSERT)_[A-Z_]{2,30}_HERE)"
)
_CODE = (
    r"(?s)<(script|style|pre|code|kbd|samp|template|textarea)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)"
    r"|```.*?(?:```|\Z)|\n~~~\w*\n.*?\n~~~|`[^`\n]+`| --[\w-]+[ =]<[\w-]+>"
    r'|\s(?:placeholder|on[a-z]+|(?:x-|v-|data-|[:@])[\w:.-]+)="[^"]*"'
    r"|>\[(?:contact|e-?mail|link|website)\]</a>"
)
_FILLS_ITSELF = r"\s(?:v-(?:if|for|model|cloak)|ng-app)\b|createApp\(|new Vue\("
"""A page whose own script fills in its {{fields}}."""


def require_no_placeholders(what: str, text: str) -> None:
    """For prose, Markdown or HTML. Code in it is passed over, but a whole file of source should not be given."""
    prose = re.sub(_CODE, " ", text, flags=re.IGNORECASE)
    if "{{" in prose and re.search(_FILLS_ITSELF, text):
        prose = re.sub(r"\{\{[^{}]*\}\}", " ", prose)
    closed = {name.lower() for name in re.findall(r"</([\w-]+)>", prose)}
    for found in re.finditer(_PLACEHOLDER, prose, re.IGNORECASE):
        if not (found[0].startswith("<") and found[0][1:-1].split()[0].lower() in closed):
            raise SolventError(
                f"{what} has an unfilled placeholder: {line(found[0], 80)}.",
                "Fill it in. If it is meant as an example, put it in `backticks`, or on a page in <code>.",
            )
