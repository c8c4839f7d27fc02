"""The words by which a letter is told from a search, in the languages most used on the web. All in lower case."""

# ruff: noqa: RUF001

import re

_PERSONS = (
    ("i i'm i've i'd i'll me my we we're we've we'd our us", "you you're you'd you've you'll your yours"),
    ("ich mir mich mein meine meinen wir uns unser unsere", "ihnen ihr ihre ihrer ihren ihrem dir dich dein deine"),
    ("je j'ai moi mon mes nous notre nos", "vous votre vos toi ton tes"),
    ("yo me mi mis soy he tengo puedo somos podemos nos nuestro nuestra", "usted ustedes su sus le les tu tus te"),
    ("eu meu minha sou tenho posso somos podemos nosso nossa", "você vocês seu sua seus suas lhe teu tua"),
    ("io mio mia ho posso vorrei noi siamo nostro nostra", "lei voi vi ti tuo tua suo sua vostro vostra"),
    ("ik mij mijn wij we ons onze", "u uw je jij jouw jullie"),
    ("jag jeg min mitt vi vår vores", "du dig deg din ditt dina dine ni er"),
    ("ja mnie mój moja jestem mogę możemy nasz nasza", "pan pani pana państwa państwu ci twój twoja twojej"),
    ("ben benim biz bizim", "siz size sizin sizi sana senin"),
    ("я мне меня мой моя мы ми нас наш наша могу можу", "вы ви вам вас ваш ваша ваши вашем вашего вашей тебе"),
    ("saya kami aku tôi", "anda kamu bạn"),
    ("أنا نحن لدينا يمكنني", "أنت لك لكم لديكم موقعك موقعكم"),
    ("मैं मैंने हम मेरा हमारी", "आप आपका आपकी आपके आपको"),
    ("저는 제가 저희", "귀사 귀사의 귀하 귀하의 고객님"),
    ("我 私 弊 僕", "您 你 贵 貴 御"),
)
PERSONS = [(frozenset(first.split()), frozenset(second.split())) for first, second in _PERSONS]
"""For each language: its first-person words, and its second-person words."""

GREETING = re.compile(
    r"\W*(?:(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may|hallo|guten tag"
    r"|sehr geehrte\w*|liebe[rs]?|bonjour|bonsoir|salut|chère?|cher|madame|hola|estimad\w+|querid\w+|buen[oa]s \w+"
    r"|olá|prezad\w+|bom dia|boa tarde|ciao|salve|gentil[ei]|buongiorno|beste|geachte|hej|hei|dzień dobry|szanown\w+"
    r"|cześć|merhaba|sayın|здравствуйте|привет|добрый день|уважаем\w+|вітаю|добрий день|halo|xin chào|γεια)\b"
    r"|مرحب|السلام عليكم|שלום|नमस्ते|안녕하|您好|你好|尊敬的|こんにちは|はじめまして|拝啓|お世話にな|突然の|สวัสดี)"
)
FAREWELL = re.compile(
    r"\b(?:regards|sincerely|best wishes|yours (?:truly|faithfully)|cheers|thanks|thank you|let me know|grüßen?"
    r"|cordialement|merci|saludos?|atentamente|gracias|atenciosamente|obrigad[oa]|saluti|grazie|groet(?:en)?"
    r"|hälsningar|hilsen|pozdrawiam|saygılar\w*|уважением|спасибо|повагою|terima kasih)\b"
    r"|شكرا|תודה|धन्यवाद|감사합니다|谢谢|此致|よろしくお願い|敬具|ขอบคุณ"
)
SEARCHED_FOR = re.compile(
    r"^\W*(?:how|what|why|which|when|where|who|wie|warum|welche\w*|comment|pourquoi|cómo|qué|como|come|как|почему)\b"
    r"|(?:error|exception|warning)\b|\b(?:failed|cannot|could not|unable to|invalid|denied|deprecated|went wrong"
    r"|not found|fehler|erreur|ошибка)\b"
)
"""A question or a pasted error, which may well say "I" and "you"."""
MESSAGE_FIELD = re.compile(
    r"(?:^|[^a-z])(?:messages?|msg|body|comments?|[ei]nquiry|feedback|letter|reply|review|notes?|nachricht|anfrage"
    r"|kommentar|mensaje|comentarios?|mensagem|messaggio|commentaire|bericht|meddelande|wiadomosc|mesaj|pesan)\W*$"
)
NOTICE = re.compile(
    r"(?i)\b(?:(?:sign|log)(?:ed|ged)? ?(?:in|out)|session|expired|invalid|error|failed|denied|required|not found"
    r"|saved|success\w*|has been|was \w+ed)\b"
)
"""What a site says of itself, in an address that it redirects to."""
LOOK_UP_FIELD = re.compile(
    r"^(?:[qskp]|as_\w+|oq|wd|kw|_nkw|text|terms?|dt|t|tags?|jql|cql|wiql|where|filters?|\$filter|fq|state|scope)$"
    r"|^(?:what|input|from|near|(?:street_?)?address|street|location|origin|destination|alt|find_\w+)$"
    r"|search|query|keyword|suche|recherche|busca|title|headline|utm_|filename|disposition|description"
)
"""Fields that hold what is looked for, or a page's title."""
CONTACT_FIELD = re.compile(r"(?:^|[^a-z])(?:e-?mail|phone|tel|chat_id|recipient|to)(?:$|[^a-z])")
