"""`solvent connect researcher`: who takes a mission's open questions."""

from solvent.core.errors import SolventError
from solvent.core.settings.venture import Ability
from solvent.owner.connecting import saving
from solvent.owner.connecting.steps import Answers, Outcome, Question, Screen, Secrets, Setup
from solvent.store.venture import Venture
from solvent.venture import deadline

_WHO = {
    "here": "An agent here, which searches the web on this venture's model and budget",
    "outside": "An agent or person elsewhere, who takes tasks with a token",
}
_ROLE = "Answer each task from public sources. Give a link and a quote for each finding. UNKNOWN is a valid answer."
_SEARCH: Ability = "search the web"


def _researcher(venture: Venture) -> str:
    from solvent.research.missions import course

    return course.researcher(venture)


def _choose(venture: Venture, _: Answers) -> Screen:
    settings, name = venture.settings, _researcher(venture)
    agent = "researcher" if name == settings.lead else name

    def save(given: Answers, _: Secrets) -> Outcome:
        from solvent.owner import tokens

        needs, before = [it for it in settings.venture.needs if it != _SEARCH], settings.agents.get(agent)
        table: dict[str, object] = {"external": True}
        if given["where"] == "here":
            table = {"external": None, "schedule": "events", "role": (before and before.role) or _ROLE}
            table["model"] = (before and before.model) or settings.model_of(settings.lead)
            needs.append(_SEARCH)
        changes: dict[str | tuple[str, ...], object] = {("agents", agent): table, "venture.needs": needs}
        if given["where"] == "here" and len(settings.staff) == 1:
            changes["review.enabled"] = False  # or each finding would wait for the owner while the hours run
        saving.save(venture, "researcher", changes, {})
        if given["where"] == "here":
            return Outcome([f"{agent} will work here, and costs nothing until it has a task."])
        token = tokens.issue(venture, "worker", agent)
        how = "While `solvent run` is up, it takes a task with POST /api/inbox/claim, and this as its Bearer token."
        return Outcome([f"The token of {agent}, shown only once: {token}", f"{how} See docs/workers.md."])

    question = Question("where", "Who does the research?", choices=_WHO)
    return Screen("The manager hands on the questions that the data cannot answer.", [question], save)


def _is_there(venture: Venture) -> bool:
    from solvent.owner import tokens

    try:
        name = _researcher(venture)
    except SolventError:  # `doctor` names the mistake
        return False
    return name in venture.settings.staff or name in {it.agent for it in tokens.in_force(venture)}


FEATURE = (
    Setup(
        name="researcher",
        title="Researcher",
        lets="have a mission's open questions looked into",
        gives=("ask a researcher",),
        connected=_is_there,
        steps=(_choose,),
        options=("where",),
        suits=deadline.is_research,
        rank=39,
    ),
)
