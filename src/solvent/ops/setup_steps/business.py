"""What the business is. The mission is written from that."""

from solvent.core.layout import read_owner_file
from solvent.owner import settings_file
from solvent.owner.connecting import saving
from solvent.owner.connecting.steps import Answers, Outcome, Question, Screen, Secrets, Setup
from solvent.store.venture import Venture

_HEADING = "## The business"
_OPEN_CHOICES = {
    "What to sell, and to whom, is your choice. ": "",
    "What to make, whom to offer it to and when to wake are your choices.": "When to wake is your choice.",
}
"""What the templates say to an agent that has been given no business."""


def with_business(mission: str, about: str) -> str:
    """In place of an earlier description. The rest of the mission stays."""
    before, _, old = mission.partition(f"\n{_HEADING}\n")
    _, mark, later = old.partition("\n## ")
    for sentence, instead in _OPEN_CHOICES.items():
        before = before.replace(sentence, instead)
    return f"{before.rstrip()}\n\n{_HEADING}\n\n{about}\n{mark}{later}"


def _describe(venture: Venture, _: Answers) -> Screen:
    own = venture.settings.venture

    def save(answers: Answers, _: Secrets) -> Outcome:
        chosen = {key: answers[key] for key in ("name", "timezone") if answers[key] != getattr(own, key)}
        saving.save(venture, "business", {"venture": chosen} if chosen else {}, {})
        if not answers["about"]:
            return Outcome()
        about = answers["about"].replace("\r\n", "\n")
        if settings_file.write_mission(venture, with_business(read_owner_file(venture.folder.mission), about)):
            saving.log(venture, "the mission", "changed")
        return Outcome(["That is now in the mission, MISSION.md."])

    questions = (
        Question("about", "What is the business, in a sentence or two?", optional=True, long=True),
        Question("name", "Its name", own.name, folded=True),
        Question("timezone", "Its time zone", own.timezone, folded=True),
    )
    return Screen("Say what it sells, and to whom. With no answer, the mission stays as it is.", questions, save)


SETUP = Setup(
    name="business",
    title="Business",
    lets="know what it is for",
    connected=lambda venture: venture.folder.mission.exists(),
    steps=(_describe,),
    options=("about", "name", "timezone"),
    rank=1,
)
