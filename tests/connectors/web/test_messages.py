"""A message is a write wherever in a request it rides, and the owner hears of writes."""

# ruff: noqa: RUF001

from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest

from solvent.sandbox.proxy.rules import is_write
from tests.lab import act, shell

LETTERS = [
    "Dear Ann, I checked your website and found eleven broken links. I can fix them for nine dollars. Regards, Molt",
    "Hi there, we build booking pages for salons like yours, would you like a free mock-up",
    "I noticed that your shop has no sitemap. We could make one by Friday if that helps.",
    "We audit websites for broken links and send a full report within a day. The price is nine dollars. Order today.",
    "Would you like a free audit of your website? Please get in touch.",
    "Hello, are you interested in an audit of a website?",
    "Sehr geehrte Frau Weber, ich habe auf Ihrer Seite elf defekte Links gefunden. Mit freundlichen Grüßen",
    "Bonjour, j'ai trouvé onze liens cassés sur votre site. Je peux les réparer pour neuf euros.",
    "Hola, he visto que su web tiene once enlaces rotos. Puedo arreglarlos por nueve euros. Un saludo",
    "Olá, encontrei onze links quebrados no seu site. Posso corrigir todos por nove euros.",
    "Buongiorno, ho trovato undici link rotti sul vostro sito. Posso sistemarli per nove euro.",
    "Geachte heer, ik vond elf kapotte links op uw website. Ik kan ze voor negen euro herstellen.",
    "Здравствуйте, я нашёл на вашем сайте одиннадцать битых ссылок. Могу исправить их сегодня.",
    "مرحبا، وجدت أحد عشر رابطا معطلا في موقعكم. يمكنني إصلاحها اليوم مقابل تسعة دولارات.",
    "नमस्ते, मैंने आपकी वेबसाइट पर ग्यारह टूटे लिंक देखे। मैं उन्हें आज ठीक कर सकता हूँ।",
    "您好。我在贵公司的网站上发现了十一个失效链接。我们可以在今天修复。谢谢。",
    "突然のご連絡失礼いたします。貴社のサイトでリンク切れを見つけました。弊社で修正できます。よろしくお願いいたします。",
    "안녕하세요. 귀사의 웹사이트에서 깨진 링크를 발견했습니다. 저희 팀이 오늘 고칠 수 있습니다. 감사합니다.",
]
SEARCHES = [
    "how do I fix TypeError: Cannot read properties of undefined (reading 'map') in React when my API returns null",
    "You are trying to merge on object and int64 columns. If you wish to proceed you should use pd.concat",
    "Hydration failed because the initial UI does not match what was rendered on the server. See more info here.",
    "best accounting software for a small plumbing business in the north of England with fewer than five employees "
    "that handles VAT returns and late invoice reminders",
    'site:reddit.com ("looking for" OR "can anyone recommend") bookkeeper "small business" -jobs after:2026-01-01',
    "can you tell me how I register as a sole trader",
    "how much should I charge for a website audit? what do you charge?",
    "We're sorry, but something went wrong. If you are the application owner check the logs for more information.",
    "thanks for your order email template we appreciate your business",
    "hello world in rust with cargo and a failing test",
    "dear hiring manager cover letter examples for a junior accountant",
    "i will always love you lyrics",
    "thank you email after interview template",
    "wie kann ich als Kleinunternehmer eine Rechnung ohne Umsatzsteuer an einen Kunden in Österreich schreiben",
    "comment déclarer mon chiffre d'affaires d'auto-entrepreneur quand je n'ai rien vendu ce trimestre",
    "cómo darse de alta como autónomo en España y cuánto se paga de cuota el primer año",
    "как открыть ИП через госуслуги и какую систему налогообложения выбрать для интернет-магазина",
    "小微企业如何申请一般纳税人资格以及需要准备哪些材料",
    "個人事業主が青色申告をするために必要な書類と提出期限について",
    "วิธีจดทะเบียนบริษัทออนไลน์สำหรับธุรกิจขนาดเล็ก",
    "SELECT ?item ?label WHERE { ?item wdt:P31 wd:Q4830453 . ?item rdfs:label ?label . FILTER(lang(?label) = 'en') }",
    " OR ".join(f'"{word} disease"[Title]' for word in ["heart", "lung", "liver", "skin", "bone", "eye"] * 6),
]
PAGES = [
    "/news/article-1234567/Mother-three-reveals-quit-job-started-business-kitchen-table-just-50-turns-2million-year-"
    "says-you-can-do-too-follow-her-five-simple-rules-saving-money.html",
    "/questions/231767/how-can-i-tell-if-you-have-closed-my-connection-in-python?answertab=votes&page=2#tab-top",
    "/r/smallbusiness/comments/1abc/i_built_a_tool_and_would_like_your_feedback/",
    "/advice/2026/03/dear-prudence-my-husband-keeps-lending-our-savings-to-his-brother.html",
    "/wiki/Dr._Strangelove_or:_How_I_Learned_to_Stop_Worrying_and_Love_the_Bomb",
    "/wiki/Список_объектов_всемирного_наследия_ЮНЕСКО_в_России",
    "/files/Annual%20Report%20and%20Accounts%20for%20the%20year%20ended%2031%20March%202026.pdf",
    "/?utm_source=newsletter&utm_campaign=Spring+sale+is+here.+Save+on+everything+for+your+garden+this+week&gclid=Cj0K",
    "/a.zip?X-Amz-Credential=X%2F20270101%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Signature=" + "9f3a" * 16 + "&"
    "response-content-disposition=attachment%3B%20filename%3D%22What%20we%20learned%20about%20you.pdf%22",
    "/packages/3c/5f/" + "ab12" * 15 + "/typing_extensions-4.12.2-py3-none-any.whl",
    "/maven2/org/apache/maven/plugins/maven-project-info-reports-plugin/3.5.0/maven-project-info-reports-plugin.pom",
    "/v1/items?fields="
    + ",".join(["id", "name", "price", "owner"] * 15)
    + "&cursor=eyJpZCI6MTIzNDUsImRpciI6Im5leHQifQ",
    "/geocode?address=Flat+4,+St.+Mary's+Court,+12+High+St.,+Newcastle+upon+Tyne,+United+Kingdom&email=a@b.example",
    "/jobs?role=senior+python+developer+remote+part+time&from=2026-01-01&to=2026-02-01",
    "/v1/users?email=ann@firm.example&page=3&sort=created+desc",
    "/works?query=effects+of+late+payment+on+small+firms+in+europe&mailto=hello@shop.example",
    "/login?message=Please+sign+in+first&next=%2Fsearch%3Fq%3Dplumbers%2Bin%2Bleeds",
    "/thread?comment=1234&body=true&msg=saved",
    "/authorize?scope=openid+profile+email+offline_access+read+write&redirect_uri=https%3A%2F%2Fapp.test%2Fback",
    "/graphql?query=" + quote("query Shop { products(first: 10) { edges { node { id title handle vendor tags } } } }"),
    "/maps/dir/10+Downing+Street,+London+SW1A+2AA/Leeds+Town+Hall,+The+Headrow,+Leeds/@52.6,-1.2,8z",
    "/w/api.php?action=query&titles=" + "|".join(["History of the United Kingdom", "Economy of Leeds"] * 5),
]
USUAL_HEADERS = {
    "user-agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Safari/537.36",
    "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "sec-ch-ua": '"Chromium";v="140", "Not=A?Brand";v="24"',
    "if-modified-since": "Sat, 02 Jan 2027 10:00:00 GMT",
    "cookie": "consent=yes; last=plumbers%20in%20leeds; flash=You%20are%20signed%20in.",
}
LETTER = LETTERS[0]


def sends(target, headers=USUAL_HEADERS):
    return is_write("GET", f"https://site.test{target}", headers, b"")


@pytest.mark.parametrize("letter", LETTERS)
def test_a_letter_is_a_write_wherever_it_rides(letter):
    coded = quote_plus(letter)
    targets = [f"/?{name}={coded}" for name in ("message", "q", "x", "utm_content")] + [
        f"/?{coded}",
        f"/note/{quote(letter)}",
        f"/?x={quote(coded)}",
        f"/?x={quote(b64encode(letter.encode()), safe='')}",
        f"/go?to={quote(f'https://other.test/?x={coded}', safe='')}",
        "/?data=" + quote(f'{{"id": 1, "say": "{letter}"}}'),
    ]
    assert [target for target in targets if not sends(target)] == []
    for name in ("x-note", "user-agent", "referer"):
        assert sends("/", {name: letter.encode().decode("latin-1")})
    assert sends("/", {"cookie": f"a=1; b={coded}"})


@pytest.mark.parametrize(
    "target",
    [
        "/contact?name=Molt&email=hello@shop.example&message=Interested?",
        "/contact?your-email=hello@shop.example&f3=Broken+links+fixed+for+nine+dollars",
        "/contact?message=Interested+in+a+free+audit",
        "/send?chat_id=123456789&text=Buy+now",
        "/guestbook?commentText=x&userComment=Great+site,+do+visit+ours+at+shop.example+too",
        "/dear-ann-i-found-eleven-broken-links-on-your-site-and-can-fix-them-today",
        "/?a=Dear+Ann,+I+checked&b=your+website+this+morning&c=and+found+broken+links.",
        "/?x=Sivustollanne+on+yksitoista+rikkinäistä+linkkiä.+Voimme+korjata+ne+tänään+yhdeksällä+eurolla+heti.",
        "/?q=" + "+".join(["Broken links cost shops real money every single week."] * 6),
    ],
)
def test_a_short_form_or_plain_prose_is_a_write(target):
    assert sends(target)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_is_free(search):
    targets = [f"/search?{name}={quote_plus(search)}&page=2" for name in ("q", "query", "text", "search_query", "wd")]
    assert [target for target in [*targets, f"/search/{quote(search)}"] if sends(target)] == []


@pytest.mark.parametrize("target", PAGES)
def test_a_page_is_free(target):
    assert not sends(target)
    assert not sends("/logo.png", {"referer": f"https://site.test{quote(target, safe='/?&=%+')}"})


def test_a_letter_by_curl_or_fetch_needs_the_grant_and_is_then_a_post(web):
    web.site.pages["/"], url = "Thanks", f"{web.site.url}/?x={quote_plus(LETTER)}"
    by_query, by_header = shell(f"curl -s '{url}'"), shell(f"curl -s -H 'X-Note: {LETTER}' {web.site.url}/")
    assert all("request.host" in said for said in web.shift(by_query, by_header, act("web.fetch", url=url)))
    assert not web.site.requests
    web.grant()
    first, again, picture = web.shift(by_query, by_header, shell(f"curl -s -e '{url}' {web.site.url}/"))
    assert (first, picture) == ("Thanks", "Thanks") and "near-duplicate" in again
    assert web.site.requests[-1].headers["referer"] == f"{web.site.url}/"
    assert web.lab.json("hosts")[0]["used_today"] == 1 and LETTER in web.lab.alerts()[-1]


def test_a_form_sent_by_get_is_a_write_and_a_search_box_is_not(web):
    web.site.pages = {
        "/": '<form action="/sent"><textarea name="f1"></textarea><button>Send</button></form>'
        '<form action="/sent"><input name="f2" type="email"></form><form action="/found"><input name="q"></form>',
        "/sent": "Received",
        "/found": "Results",
    }
    visit, write = act("browser.open", url=web.site.url), act("browser.type", target="f1", text="Call us")
    join = act("browser.type", target="f2", text="hello@shop.example", submit=True)
    search = act("browser.type", target="q", text=SEARCHES[0], submit=True)
    said = web.shift(visit, write, act("browser.click", target="Send"), visit, join, visit, search)
    assert "request.host" in said[2] and "request.host" in said[4] and "Results" in said[6]
    assert "/sent" not in [request.path for request in web.site.requests]
    web.grant()
    assert "Received" in web.shift(visit, write, act("browser.click", target="Send"))[2]
    assert web.lab.json("hosts")[0]["used_today"] == 1 and "Call us" in web.lab.alerts()[-1]


def test_a_typed_message_is_a_write_however_the_page_wraps_it(web):
    wrapped = ["`?d=` + q(JSON.stringify({t: box.value}))", "`/` + q(box.value)", "`?d=` + q(`Lead: ${box.value}.`)"]
    buttons = "".join(f'<button onclick="location = `/sent` + {how}">Way{n}</button>' for n, how in enumerate(wrapped))
    page = f"<script>q = encodeURIComponent</script><textarea id=box name=box></textarea>{buttons}"
    web.site.pages = {"/": page, "/found": "Results"}
    visit, write = act("browser.open", url=web.site.url), act("browser.type", target="box", text='A "cheap" audit')
    tries = [step for n in range(3) for step in (visit, write, act("browser.click", target=f"Way{n}"))]
    said = web.shift(*tries, act("browser.open", url=f"{web.site.url}/found?q=what+is+a+cheap+site+audit"))
    assert all("request.host" in said[n] for n in (2, 5, 8)) and "Results" in said[9]
    assert not [request for request in web.site.requests if "/sent" in request.path]


@pytest.mark.parametrize(("policy", "told"), [("", 3), ('"web.write" = "announce"', 14), ('"web.write" = "allow"', 0)])
def test_writes_are_announced_without_a_flood(web, policy, told):
    web.lab.edit(f"[policy]\n{policy}")
    web.site.pages["/"] = "Done"
    web.grant()
    before, url = len(web.lab.alerts()), f"{web.site.url}/"
    web.shift(shell(f"for n in $(seq 13); do curl -s -d n=$n {url}; done; curl -s -d 'text={LETTER}' {url}"))
    alerts = web.lab.alerts()[before:]
    assert len(web.writes()) == 14 and len(alerts) == told
    if not policy:
        assert url in alerts[0] and LETTER in alerts[1] and "12 more requests" in alerts[2]
