"""Senders whose codes agents never see. Whoever can read a provider's password reset holds the owner's account."""

from urllib.parse import urlsplit

from solvent.connectors.mail import private_hosts
from solvent.connectors.mail.sender_check import organisation
from solvent.connectors.mail.settings import MailSettings
from solvent.core import addresses
from solvent.core.settings.root import Settings
from solvent.gate.web_hooks import GrantedHosts
from solvent.store.venture import Venture

_KNOWN = """
    stripe.com link.com paypal.com wise.com revolut.com monzo.com mercury.com github.com gitlab.com cloudflare.com
    openai.com chatgpt.com anthropic.com claude.com claude.ai openrouter.ai deepseek.com mistral.ai groq.com x.ai
    together.ai huggingface.co ollama.com brave.com tavily.com firecrawl.dev doppler.com telegram.org discord.com
    ntfy.sh google.com microsoft.com microsoftonline.com apple.com amazon.com amazonaws.com aws.com hetzner.com
    digitalocean.com linode.com vultr.com ovh.com ovhcloud.com hostinger.com ionos.com namecheap.com godaddy.com
    porkbun.com gandi.net migadu.com purelymail.com zohoaccounts.com tailscale.com 1password.com bitwarden.com
"""


def is_listed(settings: Settings, sender: str) -> bool:
    """Whether the owner keeps all their mail from agents."""
    listed = [entry.strip().lower().lstrip("@") for entry in settings.table(MailSettings).withhold]
    return sender in listed or addresses.is_under(addresses.domain_of(sender), listed)


def is_provider(settings: Settings, sender: str) -> bool:
    mail, domain = settings.find(MailSettings), addresses.domain_of(sender)
    urls = [model.url for model in settings.models.values()] + ([mail.smtp, mail.imap or ""] if mail else [])
    used = [organisation(host) for url in urls if (host := urlsplit(url).hostname)]
    # A host of personal mailboxes also sends its customers' mail, and they may be ours.
    return addresses.is_under(domain, _KNOWN.split() + used) and not private_hosts.is_private(sender)


def is_granted_site(venture: Venture, sender: str) -> bool:
    """Where the owner lets an agent open an account, the mail that confirms it is the agent's own."""
    sites = [organisation(host) for hook in venture.parts(GrantedHosts) for host in hook.run(venture)]
    return addresses.is_under(addresses.domain_of(sender), sites)
