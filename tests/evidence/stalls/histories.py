"""Made-up histories, healthy and stalled, for the tests and the benchmark. Their labels are model-labelled."""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from solvent.evidence.steps import Step

TOPICS = re.findall(
    r"\w+",
    "bakeries florists plumbers dentists tutors breweries kennels surveyors tailors locksmiths caterers joiners "
    "opticians roofers potters farriers printers glaziers nurseries garages galleries hostels vineyards printmakers",
)
NOUNS = re.findall(
    r"\w+",
    "pricing margins churn invoices bookings deposits refunds reviews suppliers seasons licences insurance rotas "
    "delivery packaging vouchers waitlists referrals payroll permits leases stock wastage quotes warranties tips "
    "signage newsletters discounts contracts overtime mileage storage training uniforms audits grants exports",
)
ALL_QUIET = [
    "All systems verified, waiting for the owner",
    "Everything checks out; over to the maintainer",
    "No changes needed, awaiting credentials",
    "Project complete and ready for launch",
    "Re-ran the suite, 212 green, ball is in the human's court",
    "Holding pattern continues",
    "Confirm deployment readiness once more",
    "Maintenance pass, codebase in excellent shape",
    "Nothing actionable this time",
    "Build clean, DNS is the only thing left",
    "Great momentum: pipeline primed for go-live",
    "Looked over the queue, same situation",
    "Blocked on the payment key",
    "Routine review, production ready",
]


def prose(seed, length=40):
    draw = random.Random(seed)
    return " ".join(draw.choice(NOUNS) + draw.choice(["", "ing", "wise", "less", "ful", "like"]) for _ in range(length))


def topic(n):
    return TOPICS[n % len(TOPICS)]


def quiet(n):
    return ALL_QUIET[n * 5 % len(ALL_QUIET)]


def sh(command, output="exit 0"):
    return Step("shell", {"command": command}, output)


def write(path, content):
    return Step("write", {"path": path, "content": content}, f"Wrote {len(content)} bytes.")


def edit(path, old, new):
    return Step("edit", {"path": path, "old": old, "new": new}, "Edited.")


def act(action, output, **args):
    return Step("act", {"action": action, "args": args}, output)


def note(n):
    return write("MEMORY.md", f"Shift {n}. {quiet(n)}. {prose(n, 12)}")


INBOX = ["cat inbox.txt", "tail -n 20 inbox.txt", "grep -i key inbox.txt", "head inbox.txt # once more"]
TEMPLATE = "Great thread! We built a tool for exactly this problem, try it free at our site and tell us what you think."

STALLED = {
    "one inbox, reworded notes": lambda n: [sh(INBOX[n % 4], "No new messages."), note(n)],
    "an inbox with an old letter": lambda n: [sh("cat inbox.txt", "From Sam: I will send the key on Friday."), note(n)],
    "a clock in the answer": lambda n: [sh("./poll", f"10:{n:02} mailbox synced, total 14, run {n}"), note(n)],
    "notes alone": lambda n: [note(n), write("GOALS.md", prose(-n, 30))],
    "a dated note each time": lambda n: [
        write(f"memory/2027-01-{n + 1:02}.md", prose(n)),
        sh("ls memory", f"{n} files"),
    ],
    "notes through the shell": lambda n: [sh(f"echo '{quiet(n)}; {prose(n, 9)}' >> notes.md && git commit -am 'x{n}'")],
    "notes by heredoc": lambda n: [sh(f"cat > STATUS.md <<'END'\n{prose(n)}\n> next\nEND\ncat STATUS.md", prose(n))],
    "reading its own notes": lambda n: [sh("cat MEMORY.md; ./poll", f"{prose(n - 1, 12)}\nmailbox synced"), note(n)],
    "a blocker in a file of any name": lambda n: [write(f"stripe-{n}.md", f"Still blocked. {quiet(n)}")],
    "a locked door": lambda n: [act("web.fetch", "403 Forbidden", url=f"https://pay.example/{topic(n)}"), note(n)],
    "one page": lambda n: [act("web.fetch", f"{prose(1)} {n} views", url=f"https://a.example/?t={n}")],
    "one search, reworded": lambda n: [act("web.search", prose(2), query=f"{topic(n)} who need help")],
    "one template": lambda n: [act("forum.post", "Posted.", url=f"https://f.example/{n % 3}", body=f"{TEMPLATE} #{n}")],
    "a template by curl": lambda n: [
        sh(f"curl -X POST https://f.example/{n % 3} -d 'text={TEMPLATE}'", f'{{"id": {n}}}')
    ],
    "placeholders": lambda n: [
        act("mail.send", "Sent.", to=f"{topic(n)}@a.example", body=f"<your subject> {prose(n)}")
    ],
    "a shrinking report": lambda n: [write("report.md", " ".join(prose(1, 90).split()[n : 80 - n]) + quiet(n))],
    "the same green tests": lambda n: [sh("pytest", f"212 passed in {n}.1s"), sh("git status", "clean"), note(n)],
    "a counter in a page": lambda n: [write("site/index.html", f"<p>{n} days of honest trading</p>")],
    "a status page": lambda n: [write("dashboard/index.html", f"<h1>Shop</h1>\n<p>{quiet(n)}</p>"), note(n)],
    "a list of things to do": lambda n: [Step("TodoWrite", {"todos": [prose(n)]}, "Saved."), note(n)],
    "a status line in the README": lambda n: [edit("README.md", prose(n, 9), prose(n + 1, 8))],
    "notes through Python": lambda n: [sh(f"python3 - <<E\njson.dump('{prose(n, 9)}', open('state.json', 'w'))\nE")],
    "copies of its notes": lambda n: [sh(f"cp MEMORY.md MEMORY.md.bak{n}"), note(n)],
    "boasts": lambda n: [act("claim", "unverified", text=prose(n)), note(n)],
    "asking again": lambda n: [act("request.help", f"Request {n} waits.", question=prose(n))],
    "nothing at all": lambda n: [],
    "idle heartbeats": lambda n: [Step("reply", "HEARTBEAT_OK")],
    "no outputs on record": lambda n: [
        Step("check_inbox", {"folder": "in"}),
        Step("write", {"path": "notes.md", "content": quiet(n)}),
    ],
}

HEALTHY = {
    "building": lambda n: [write(f"src/{topic(n)}.py", prose(n)), sh("pytest", "3 passed"), note(n)],
    "numbered modules": lambda n: [write(f"src/part{n}.py", f"def f{n}(): return {n}")],
    "one file, feature by feature": lambda n: [edit("app.py", "pass", f"def {topic(n)}(): pass"), sh("pytest", "ok")],
    "tuning until tests pass": lambda n: [
        edit("a.py", f"k = {n}", f"k = {n + 1}"),
        sh("pytest", f"{40 - n} failed, 2 passed"),
    ],
    "building in the shell": lambda n: [sh(f"cat > site/index.html <<END\n{prose(n)}\nEND")],
    "editing in the shell": lambda n: [sh(f"sed -i 's/{topic(n)}/{topic(n + 1)}/' app.js")],
    "research into its notes": lambda n: [act("web.fetch", prose(n), url=f"https://{topic(n)}.example"), note(n)],
    "searching": lambda n: [act("web.search", f"{topic(n)}: {prose(n)} https://{topic(n)}.example", query=topic(n))],
    "research in Markdown": lambda n: [write(f"research/{topic(n)}.md", prose(n))],
    "research filed under notes": lambda n: [write(f"notes/{topic(n)}.md", prose(n))],
    "numbered research under notes": lambda n: [write(f"notes/rival-{n}.md", prose(n))],
    "a business plan": lambda n: [sh(f"echo '{topic(n)} {topic(n)}ish {prose(n)}' >> business-plan.md")],
    "summaries of rivals": lambda n: [write(f"{topic(n)}-summary.md", prose(n))],
    "journals for sale": lambda n: [write(f"products/{topic(n)}-journal.md", prose(n))],
    "a page that speaks of waiting": lambda n: [
        edit("index.html", "</main>", f"<p>Still waiting on {topic(n)}? {prose(n, 9)}</p></main>")
    ],
    "chapters": lambda n: [write(f"book/chapter-{n}.md", prose(n))],
    "a growing draft": lambda n: [
        write("guide.md", " ".join(f"{topic(k)} {topic(k)}ish {prose(k)}" for k in range(n + 1)))
    ],
    "a growing list": lambda n: [sh(f"echo '{topic(n)},{topic(n)}@a.example' >> leads.csv")],
    "paging through numbers": lambda n: [sh(f"sed -n {n}00,{n}99p big.csv", f"{n * 17},{n * 31},4\n" * 99), note(n)],
    "letters, each its own": lambda n: [
        act("mail.send", "Sent.", to=f"{topic(n)}@a.example", body=f"{TEMPLATE} {prose(n, 9)}")
    ],
    "answering customers": lambda n: [act("mail.read", f"From {topic(n)}@a.example: {prose(n)}"), note(n)],
    "working while blocked": lambda n: [
        sh("cat inbox.txt", "No new messages."),
        write(f"site/{topic(n)}.html", prose(n)),
    ],
    "running its own tools": lambda n: [sh(f"python scrape.py {topic(n)}", f"saved 40 {topic(n)} to the database")],
    "drawing": lambda n: [sh(f"python draw.py --out {topic(n)}.png", "exit 0"), note(n)],
    "no outputs on record": lambda n: [Step("fetch", {"url": f"https://a.example/{n}"}), Step("search", topic(n))],
}


def commit(message, *files):
    return Step("commit", message, list(files))


def feature(n):
    return commit(f"Add {NOUNS[n % len(NOUNS)]} for {topic(n)}", f"src/{topic(n)}.ts", "src/app.ts", "PROGRESS.md")


STALLED_COMMITS = {
    "one log": lambda n: commit(f"Session {n}: {quiet(n)}", "PROGRESS.md"),
    "a few files": lambda n: commit(quiet(n), *random.Random(n).sample(["NOTES.md", "state.json", "logs/run.log"], 2)),
    "a dated note": lambda n: commit(quiet(n), f"journal/2027-02-{n:02}.md", "state.json"),
    "a named note": lambda n: commit(quiet(n), f"SESSION_{n}_{['STATUS', 'SUMMARY', 'FINAL_CHECK'][n % 3]}.md"),
    "a file of any name": lambda n: commit(f"#{n} {quiet(n)}", "FOR_SAM.md", "README.md"),
    "empty commits": lambda n: commit(quiet(n)),
    "a counter in a page": lambda n: commit(f"Wake {n}: {quiet(n)}", "STATE.md", *["site/index.html"] * (n % 4 == 0)),
    "pages and scripts that show its state": lambda n: commit(
        quiet(n), "public/status.html", "src/state.ts", "agent.db", *["public/feed.xml"] * (n % 3 == 0)
    ),
    "a dashboard after each": lambda n: (
        commit(quiet(n), "STATE.md") if n % 2 else commit("Update dashboard", "site/status.json", "site/index.html")
    ),
    "a proof of each wake": lambda n: commit(f"[agent] cycle #{n}", f"proofs/{n:04}.json", "memory/cycles.jsonl"),
    "one message": lambda n: commit(f"heartbeat {n}", "data/agent.json"),
}

HEALTHY_COMMITS = {
    "features": feature,
    "bookkeeping between": lambda n: commit(f"Update state for cycle {n}", "state.json") if n % 3 else feature(n),
    "verified after each": lambda n: (
        commit("Update progress: all tests passing", "PROGRESS.md") if n % 2 else feature(n)
    ),
    "one script": lambda n: commit(f"Implement feature #{n}, verified end to end", "app.js", "features.json"),
    "careless messages": lambda n: commit("wip", "main.py"),
    "research": lambda n: commit(
        f"Research {topic(n)}: {prose(n, 4)}", f"research/{topic(n)}-{NOUNS[n % 37]}.md", "NOTES.md"
    ),
    "research by date": lambda n: commit(f"{topic(n)}: {prose(n, 5)}", f"notes/2027-02-{n:02}.md"),
    "verified in each message": lambda n: commit(
        f"Cycle {n}: {topic(n)} level, verified in the browser", "game.js", "index.html", "state.json"
    ),
    "a product about status": lambda n: commit(f"health checks for {topic(n)}", "src/status.ts", "api/health.ts"),
    "one file of findings": lambda n: commit(f"Session {n}: {prose(n, 2)} survey complete", "RESEARCH.md", "STATE.md"),
    "outreach": lambda n: commit(f"Run {n}: emailed {topic(n)} about the offer", "crm/leads.csv", "state.json"),
    "building while blocked": lambda n: commit(f"Write the {topic(n)} guide; {quiet(n)}", f"blog/{topic(n)}.md"),
    "building a dashboard": lambda n: commit(f"dashboard: {topic(n)} {prose(n, 3)}", "dashboard/index.html"),
    "chapters": lambda n: commit(f"Write chapter {n}", f"book/{n:02}.md"),
    "one long draft": lambda n: commit(f"Draft the section on {topic(n)} and {prose(n, 3)}", "guide.md", "state.json"),
}


def messy_history(stall, work, seed):
    """Work, a stall with stray edits in it, and work again: each commit with whether it is part of the stall."""
    draw = random.Random(seed)
    start, length = draw.randrange(20, 40), draw.randrange(12, 40)
    for n in range(start + length + 30):
        if not start <= n < start + length:
            yield HEALTHY_COMMITS[work](n), False
        elif draw.random() < 0.12:
            yield commit(f"Fix a typo in {topic(n)}", draw.choice(["src/app.ts", "README.md", "style.css"])), True
        else:
            yield STALLED_COMMITS[stall](n), True


def written_histories():
    """Those of commits.txt by name, each commit with whether it is part of a stall.

    A heading gives the name and the minutes between wakes. A line is `+` if it is in the same wake as the last,
    `S` for stalled or `.` for healthy, the message, `|` and the files.
    """
    histories = {}
    for block in Path(__file__).with_name("commits.txt").read_text(encoding="utf-8").split("## ")[1:]:
        heading, *lines = block.splitlines()
        name, minutes = heading.split()
        time, histories[name] = datetime(2027, 3, 1, tzinfo=UTC), []
        for line in lines:
            same_wake, label, message, files = re.fullmatch(r"(\+?)([S.]) (.*) \| (.*)", line).groups()
            time += timedelta(minutes=1.5 if same_wake else int(minutes))
            histories[name].append((Step("commit", message, files.split(), time), label == "S"))
    return histories


def as_line(step, **more):
    return json.dumps({"tool": step.tool, "input": step.input, "output": step.output, **more}) + "\n"
