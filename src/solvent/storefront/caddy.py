"""Caddy's configuration: a certificate for each site that exists, and every request passed to its storefront."""

import re
from collections.abc import Sequence

from solvent.storefront.messages import OWN_CHECK
from solvent.storefront.settings import StorefrontSettings

MARK = "# Written by `solvent service`, which will replace it."
OPTIONS, SITES = "solvent-options.caddy", "solvent-sites.caddy"
ASK_PORT = 2020
"""On loopback. Caddy asks one address whether a name deserves a certificate, and there may be several ventures."""
_WELCOME_PAGE = ":80 { root * /usr/share/caddy file_server }"


def files(storefronts: Sequence[StorefrontSettings], ask_port: int = ASK_PORT) -> dict[str, str]:
    """By name. They go beside the Caddyfile."""
    asked = "".join(_asked(number, it) for number, it in enumerate(storefronts))
    served = "".join(_served(number, it) for number, it in enumerate(storefronts))
    options = f"on_demand_tls {{\n\task http://127.0.0.1:{ask_port}{OWN_CHECK}\n}}\n"
    sites = f"""http://127.0.0.1:{ask_port} {{
	bind 127.0.0.1
{asked}	handle {{
		respond 404
	}}
}}

https:// {{
	tls {{
		on_demand
	}}
{served}	handle {{
		respond "There is no site at this address." 404
	}}
	handle_errors {{
		respond "This site is not available just now. Please try later." 503
	}}
}}
"""
    return {OPTIONS: f"{MARK}\n{options}", SITES: f"{MARK}\n{sites}"}


def _asked(number: int, settings: StorefrontSettings) -> str:
    return f"""	@shop{number} vars_regexp {{query.domain}} ^[^.]+\\.{settings.domain.replace(".", "[.]")}$
	handle @shop{number} {{
		reverse_proxy 127.0.0.1:{settings.port} {{
			header_up -X-Forwarded-For
		}}
	}}
"""


def _served(number: int, settings: StorefrontSettings) -> str:
    """Caddy must let go of an idle connection before the storefront does."""
    return f"""	@shop{number} host *.{settings.domain}
	handle @shop{number} {{
		reverse_proxy 127.0.0.1:{settings.port} {{
			transport http {{
				keepalive 3s
			}}
		}}
	}}
"""


def caddyfile(present: str) -> str:
    """The owner's Caddyfile with the two files imported. Only the package's welcome page is dropped."""
    if f"import {SITES}" in present:
        return present
    if " ".join(re.sub(r"(?m)^\s*#.*", "", present).split()) == _WELCOME_PAGE:
        present = ""
    if options := re.match(r"(\s*#.*\n)*\s*\{.*\n", present):
        head, rest = f"{options[0]}\timport {OPTIONS}\n", present[options.end() :]
    else:
        patience = "\tservers {\n\t\ttimeouts {\n\t\t\tread_header 10s\n\t\t}\n\t}\n"
        head, rest = f"{{\n\timport {OPTIONS}\n{patience}}}\n\n", present
    return f"{head}{rest}".rstrip() + f"\n\nimport {SITES}\n"
