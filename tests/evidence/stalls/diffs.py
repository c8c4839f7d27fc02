"""Made-up histories with the contents of their files, for the tests and the benchmark."""

import random
import subprocess
from pathlib import Path

from tests.evidence.stalls.histories import NOUNS, prose, topic

BLOCKED = {
    "English": [
        "Payments cannot go live until the owner sends the Stripe key.",
        "I looked in the inbox again and the Stripe key has not come.",
        "The shop is finished, so only the missing key holds up the launch.",
        "Could you please create a restricted key in Stripe and add it to the settings?",
        "Once the key arrives I will switch on checkout and announce the shop.",
        "Everything else on the list depends on checkout working.",
        "This is the most urgent item, since no customer can pay without it.",
        "No answer from the owner today about access to Stripe.",
    ],
    "German": [
        "Ohne den Schlüssel von Stripe können wir keine Zahlungen annehmen.",
        "Im Postfach liegt weiterhin keine Antwort des Inhabers.",
        "Der Laden ist fertig, es fehlt allein der Zugang zu Stripe.",
        "Bitte legen Sie einen Schlüssel an und tragen Sie ihn in die Einstellungen ein.",
        "Sobald der Schlüssel da ist, schalte ich die Kasse frei.",
        "Alle übrigen Aufgaben hängen an der Kasse.",
        "Das ist dringend, denn bisher kann kein Kunde bezahlen.",
        "Auch heute kam vom Inhaber nichts zum Schlüssel.",
    ],
    "Russian": [
        "Без ключа от платёжной системы магазин не может принимать оплату.",
        "Владелец пока не ответил на письмо про ключ.",
        "Магазин готов, не хватает только доступа к платежам.",
        "Пожалуйста, создайте ключ и добавьте значение в настройки.",
        "Как только ключ появится, я включу оплату и объявлю запуск.",
        "Остальные задачи зависят от оплаты.",
        "Это срочно, потому что покупатели не могут заплатить.",
        "Сегодня от владельца снова нет новостей про ключ.",
    ],
    "Chinese": [
        "没有支付密钥就无法开始收款。",
        "我又查看了收件箱但店主仍然没有回复。",
        "商店已经完成只差支付权限。",
        "请创建一个密钥并把它加入设置。",
        "密钥一到我就开通结账并宣布上线。",
        "其余任务都取决于结账功能。",
        "这件事很紧急因为顾客无法付款。",
        "今天店主还是没有发来密钥。",
    ],
}


def reworded(language, seed, sentences=3):
    """A few sentences on one blocker, with words dropped and swapped, so that no two are the same."""
    draw, gap = random.Random(seed), "" if language == "Chinese" else " "
    said = []
    for sentence in draw.sample(BLOCKED[language], sentences):
        words = sentence.split(gap) if gap else list(sentence)
        del words[draw.randrange(len(words) - 1)]
        at = draw.randrange(len(words) - 2)
        words[at], words[at + 1] = words[at + 1], words[at]
        said.append(gap.join(words))
    return gap.join(said)


def _each(language, n, names, form="{}\n"):
    return {name: form.format(reworded(language, f"{n} {name}")) for name in names}


# Each gives the files that commit `n` writes.
STALLED_DIFFS = {
    "three files reworded": lambda language, n: _each(language, n, ["FORTSCHRITT.md", "liste.txt", "an-sam.md"]),
    "one of three in turn": lambda language, n: _each(language, n, [f"docs/{topic(n % 3)}.md"]),
    "a growing diary": lambda language, n: {
        "guide.md": "".join(f"## {k}\n{reworded(language, k, 4)}\n" for k in range(n + 1))
    },
    "a new name each time": lambda language, n: {f"products/{topic(n)}.md": reworded(language, n, 1)},
    "a numbered request": lambda language, n: {f"chapter-{n}.md": reworded(language, n, 4)},
    "in a program's comments": lambda language, n: _each(language, n, ["src/app.py"], f"# {{}}\nROUND = {n}\n"),
    "in a page": lambda language, n: _each(language, n, ["index.html"], "<h1>Shop</h1>\n<p>{}</p>\n"),
    "beside a database": lambda language, n: {"a.json": f'{{"why": "{reworded(language, n)}"}}', "a.db": f"\0{n}"},
}

HEALTHY_DIFFS = {
    "work for clients, named like logs": lambda n: {f"logs/status-{n}.log": prose(n)},
    "one growing file, named like notes": lambda n: {"PROGRESS.md": "\n".join(prose(k) for k in range(n + 1))},
    "figures": lambda n: {f"state/run-{n}.csv": "".join(f"{k},{(n + 3) * k * 7}\n" for k in range(30))},
    "a list": lambda n: {"log.csv": "".join(f"{topic(k)},{topic(k)}@a.example\n" for k in range(n + 1))},
    "one line of code at a time": lambda n: {"status.py": "".join(f"{NOUNS[k]} = load({k})\n" for k in range(n + 1))},
    "pictures": lambda n: {f"snapshot-{n}.png": f"\0{n}"},
    "notes between features": lambda n: (
        {"NOTES.md": reworded("English", n)} if n % 4 else {f"{topic(n)}.js": f"export const {topic(n)} = () => {n};"}
    ),
}


def repository_of(path: Path, commits, message="Add a feature"):
    """A bare repository in which each commit writes the given files."""

    def data(text):
        return f"data {len(text.encode())}\n{text}\n"

    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@a.example> {1_800_000_000 + 3600 * n} +0000\n{data(message)}"
        + "".join(f"M 644 inline {name}\n{data(text)}" for name, text in files.items())
        for n, files in enumerate(commits)
    )
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input=stream.encode(), check=True)
    return path


def around_a_stall(stall, language):
    """Five commits of work, twenty of the stall, and five of work."""
    work = [{f"lib/{topic(n)}.py": f"def {topic(n)}(order):\n    return order.{NOUNS[n]}\n"} for n in range(10)]
    return [*work[:5], *(STALLED_DIFFS[stall](language, n) for n in range(20)), *work[5:]]


# Each entry is worded afresh, as a model would.
DIARY = Path(__file__).with_name("diary.txt").read_text().splitlines()
