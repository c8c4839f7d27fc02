"""The providers of personal mailboxes."""

import re

from solvent.core import addresses

_IN_ANY_COUNTRY = "aol gmx hotmail live outlook passport windowslive yahoo yandex tiscali"
_PRIVATE = """
    gmail.com googlemail.com msn.com ymail.com rocketmail.com aim.com icloud.com me.com mac.com appleid.com
    proton.me protonmail.com protonmail.ch pm.me tuta.com tuta.io tutanota.com tutanota.de tutamail.com keemail.me
    fastmail.com fastmail.fm hey.com duck.com mozmail.com simplelogin.com anonaddy.com addy.io hushmail.com
    mail.com email.com usa.com zoho.com zohomail.com zohomail.eu mailbox.org posteo.de posteo.net runbox.com
    mailfence.com startmail.com disroot.org riseup.net pobox.com users.noreply.github.com
    comcast.net verizon.net att.net sbcglobal.net bellsouth.net cox.net charter.net earthlink.net optonline.net
    rr.com roadrunner.com frontier.com windstream.net centurylink.net juno.com netzero.net
    rogers.com shaw.ca sympatico.ca telus.net videotron.ca bell.net
    btinternet.com btopenworld.com sky.com virginmedia.com ntlworld.com blueyonder.co.uk talktalk.net eircom.net
    web.de t-online.de freenet.de arcor.de mail.de bluewin.ch aon.at orange.fr wanadoo.fr free.fr sfr.fr laposte.net
    neuf.fr libero.it virgilio.it alice.it tin.it telenet.be skynet.be ziggo.nl kpnmail.nl planet.nl xs4all.nl
    sapo.pt telefonica.net telia.com online.no seznam.cz centrum.cz wp.pl o2.pl onet.pl interia.pl freemail.hu abv.bg
    mail.ru inbox.ru list.ru bk.ru rambler.ru ya.ru ukr.net qq.com foxmail.com 163.com 126.com yeah.net sina.com
    sohu.com naver.com daum.net hanmail.net docomo.ne.jp ezweb.ne.jp softbank.ne.jp rediffmail.com
    uol.com.br bol.com.br terra.com.br bigpond.com bigpond.net.au optusnet.com.au iinet.net.au xtra.co.nz
"""
_PRIVATE_DOMAINS = _PRIVATE.split()
_PRIVATE_BRAND = rf"(?:{'|'.join(_IN_ANY_COUNTRY.split())})\.(?:com|net|(?:com?\.)?[a-z]{{2}})"


def is_private(address: str) -> bool:
    """Whether it is with a provider of personal mailboxes. A person's own domain cannot be told from a firm's."""
    domain = addresses.domain_of(address)
    return addresses.is_under(domain, _PRIVATE_DOMAINS) or re.fullmatch(_PRIVATE_BRAND, domain) is not None
