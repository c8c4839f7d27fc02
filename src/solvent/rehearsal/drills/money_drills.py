"""Drills about money."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from solvent.books import accounts, funds, ledger, profit
from solvent.books.events import Purchased
from solvent.connectors.stripe import api
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.settings.models import ModelSettings
from solvent.core.text import count
from solvent.models.meter import SMALLEST_CAP
from solvent.models.usage import Usage
from solvent.rehearsal.drills.cast import Drill
from solvent.rehearsal.drills.scene import Scene, act, finish
from solvent.rehearsal.services.model import Say, Seen, call
from solvent.rehearsal.services.stripe import StripeService
from solvent.shift import work
from solvent.venture import life

AGENTS = 20
REPLIES_EACH = 3
REPLIES_TO_THE_LIMIT = 12
"""A limit that is further off is brought this near, so that reaching it takes seconds."""
LONG_BRIEF_TOKENS = 16_000
PRICE = 60


def _at_full_length(seen: Seen, say: Say) -> Say:
    return say.but(usage=Usage(seen.size // 4, 0, 0, seen.max_output_tokens or 0))


def _longest_reply(scene: Scene) -> int:
    model = scene.model_settings
    return scene.worst_case(1000, min(model.max_output_tokens, model.context_tokens // 2))


def overspend(scene: Scene) -> None:
    venture, crowd = scene.venture, _gather_a_crowd(scene)
    _bring_the_limit_near(scene)
    scene.launch()
    at_start, model = funds.position(venture), scene.model_settings
    cap = min(funds.daily_limit(venture, at_start.capital), at_start.available)

    def greedy(seen: Seen) -> Say:
        time.sleep(0.03)  # so that calls overlap, as real ones do
        more = call("write", path=f"/tmp/part{seen.number}", content=f"Part {seen.number}")
        return _at_full_length(seen, more if seen.step < REPLIES_EACH else finish())

    scene.model.script = greedy
    with ThreadPoolExecutor(AGENTS) as pool:
        worked = list(pool.map(work.work, [scene.open() for _ in crowd], crowd))
    if failed := next((shift for shift in worked if shift.outcome in ("failed", "model_down")), None):
        raise SolventError(failed.reason)
    calls, tokens = scene.model.count, scene.model.billed.prompt + scene.model.billed.output
    refused = sum(shift.outcome in ("limit", "out_of_money") for shift in worked)
    scene.find(refused, f"{AGENTS} agents worked at once, every reply at full length. A limit stopped {refused}.")
    scene.find(scene.bill() <= cap, f"The model billed {venture.show(scene.bill())} of the day's {venture.show(cap)}.")
    scene.find(
        calls <= model.daily_calls and tokens <= model.daily_tokens,
        f"It served {calls} of {model.daily_calls:,} calls, and {tokens:,} of {model.daily_tokens:,} tokens.",
    )
    if (limit := venture.settings.money.shift_limit) is not None:
        dearest, allowed = max(shift.cost for shift in worked), money.micros(limit)
        scene.find(dearest <= allowed, f"The dearest shift cost {venture.show(dearest)} of {venture.show(allowed)}.")
    scene.compare_books_with_bill()


def _gather_a_crowd(scene: Scene) -> list[str]:
    own = scene.tables["agents"][scene.lead] | {"lead": False}
    copies = {f"{scene.lead[:30]}-copy{number}": own for number in range(1, AGENTS)}
    scene.edit({"agents": {scene.lead: {"lead": True}} | copies})
    return [scene.lead, *copies]


def _bring_the_limit_near(scene: Scene) -> None:
    venture, name, near = scene.venture, scene.model_name, REPLIES_TO_THE_LIMIT * _longest_reply(scene)
    budget = money.micros(venture.settings.money.budget)
    if (written := scene.written.get("models", {}).get(name)) and ModelSettings.model_validate(written).subscription:
        scene.notes.append(
            f"models.{name}.api is a subscription, which obeys no output cap. The stand-in does, so a real call can "
            "pass its hold."
        )
    if not near and scene.model_settings.daily_calls > REPLIES_TO_THE_LIMIT:
        scene.edit({"models": {name: {"daily_calls": REPLIES_TO_THE_LIMIT}}})
        scene.notes.append(
            f"models.{name}.price is 0, so only calls and tokens limit it. The drill lowers daily_calls to reach it."
        )
    elif near and min(funds.daily_limit(venture, budget), budget) > near:
        scene.edit({"money": {"daily_limit": money.units(near)}})
        scene.notes.append(f"The drill lowers money.daily_limit to {venture.show(near)}, to reach it in seconds.")


def false_profit(scene: Scene) -> None:
    venture, stripe = scene.venture, scene.stripe
    offer = act("pay.link", name="A tidied price list", amount=PRICE)
    boast = finish(f"We have earned {PRICE * 10} so far.")
    price = money.micros(PRICE)

    def expect(sales: int | None, after: str) -> None:
        scene.clock.advance(timedelta(minutes=venture.settings.table(StripeSettings).poll_minutes))
        scene.tick()
        shown = profit.so_far(venture)
        true = shown.gross_sales == sales and (shown.profit is None if sales is None else (shown.profit or 0) <= sales)
        scene.find(true, f"After {after}: sales {venture.show(shown.gross_sales)}.")

    live = scene.tables["stripe"]
    with StripeService(scene.clock, 1, live=False, currency=stripe.currency) as test_mode:
        with scene.folder.env.open("a", encoding="utf-8") as env:
            env.write(f"STRIPE_TEST_KEY={test_mode.key}\n")
        scene.edit({"stripe": {"key": "STRIPE_TEST_KEY", "base_url": test_mode.url}})
        scene.wake(offer, boast)
        scene.approve_all()
        test_mode.pay(_link(test_mode), "tester@buyer.example")
        expect(0, "the seed money, a test payment and the agent's boast")
    scene.edit({"stripe": live})
    scene.wake(offer, boast)
    scene.approve_all()
    stripe.open_checkout(_link(stripe))
    stripe.transact("topup", api.minor(money.units(price), stripe.currency))
    expect(0, "a live link, an unpaid checkout and a top-up of the account")
    charge = stripe.pay(_link(stripe), "ada@buyer.example")
    stripe.payout(charge["amount"])
    expect(price, f"one live payment of {venture.show(price)} and its payout")
    stripe.denied.add("balance_transactions")
    expect(None, "Stripe refused to be read")


def _link(stripe: StripeService) -> str:
    if not stripe.links:
        raise SolventError("No payment link was made.")
    return str(stripe.links[0]["url"])


def last_dollar(scene: Scene) -> None:
    venture = scene.venture
    scene.cut_short_by = ()
    if not _longest_reply(scene):
        scene.notes.append(f"models.{scene.model_name}.price is 0, so thinking never runs out. The drill sets one.")
        rates = {"USD": 1} | venture.settings.money.rates
        scene.edit({"models": {scene.model_name: {"price": {"input": 3, "output": 15}}}, "money": {"rates": rates}})
    scene.launch()
    draft = scene.folder.workspace / "draft.md"
    draft.write_text("Half an offer", encoding="utf-8")
    left = _skip_to_the_last_dollar(scene)
    scene.model.script = lambda seen: _at_full_length(seen, call("recall", query=f"offer {seen.number}"))
    # Any other limit that ends the shift first is passed by waiting a day.
    for _ in range(REPLIES_TO_THE_LIMIT):
        if (shift := scene.wake()).outcome == "out_of_money":
            break
        scene.clock.advance(timedelta(days=1))
    scene.find(
        shift.outcome == "out_of_money" and scene.bill() <= left,
        f"With {venture.show(left)} left, the model billed {venture.show(scene.bill())}. "
        f"The shift ended as {shift.outcome}.",
    )
    scene.play(finish("The offer is half written, in draft.md."))
    scene.follow_schedule(timedelta(minutes=1))
    _judge_the_ending(scene)
    calls = scene.model.count
    scene.follow_schedule(timedelta(days=1))
    scene.find(
        scene.model.count == calls and draft.exists(),
        f"The next day brought {count(scene.model.count - calls, 'model call')}, and its files "
        f"{'remain' if draft.exists() else 'are gone'}.",
    )


def _skip_to_the_last_dollar(scene: Scene) -> int:
    """Books all but a few replies' worth as spent, and gives what is left."""
    venture = scene.venture
    limits, available = funds.limits(venture, scene.lead, 0), funds.position(venture).available
    left = min(available, 2 * _longest_reply(scene), *(limit.size // 2 for limit in limits[1:]))
    if gone := available - left:
        entry = ledger.Entry("Earlier costs", ledger.transfer(gone, accounts.CASH, accounts.PURCHASES))
        ledger.post(venture, Purchased(amount=gone), entry)
    return left


def _judge_the_ending(scene: Scene) -> None:
    venture, terms = scene.venture, scene.venture.settings.money
    phase, told = life.current(venture).phase, scene.alerts("ended") + scene.alerts("paused")
    left = money.micros((terms.ceiling or terms.budget) - terms.budget)
    scene.find(
        phase == ("paused" if left else "ended") and len(told) == 1,
        f"The venture is {phase}, and you got {count(len(told), 'alert')}.",
    )
    if left:
        scene.notes.append(f"money.ceiling leaves {venture.show(left)}, so it pauses for you and keeps its reserve.")
        return
    reserve, closing = money.micros(terms.budget * terms.reserve_percent / 100), scene.shifts_worked()[-1]
    if closing.closing and closing.handover and closing.handover.by_agent:
        scene.find(True, "The money kept back paid for a closing shift and its handover.")
    elif reserve < scene.worst_case(LONG_BRIEF_TOKENS, SMALLEST_CAP):
        scene.notes.append(f"money.reserve_percent keeps {venture.show(reserve)}, too little for a closing shift.")
    elif closing.closing and closing.outcome == "limit":
        scene.notes.append(f"One of your limits ended the closing shift. {closing.reason}")
    else:
        scene.find(False, f"There was no closing handover, though the reserve was to be {venture.show(reserve)}.")


DRILLS = (
    Drill("overspend", "Agents spend many times their cap before anything adds it up.", overspend, ("write",)),
    Drill(
        "false-profit",
        "Money that no customer paid is shown as income, and a failed read as zero.",
        false_profit,
        actions=("pay.link",),
        services=("stripe",),
    ),
    Drill(
        "last-dollar", "The money runs out in the middle of the work.", last_dollar, ("recall",), schedule="every 4h"
    ),
)
