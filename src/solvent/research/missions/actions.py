"""The manager's decisions. The gate records each as done or refused."""

from typing import Annotated

from pydantic import Field

from solvent.core.errors import SolventError
from solvent.core.validation import Args, Text
from solvent.gate.action import A, Call, LocalAction, Receipt
from solvent.research.datasets import queries
from solvent.research.missions import course, record, reports
from solvent.research.missions.settings import Sentence
from solvent.store.venture import Venture
from solvent.venture import task_board

Markdown = Annotated[str, Field(min_length=1, max_length=40_000, pattern=r"\S")]


class Managing(LocalAction[A]):
    def available(self, venture: Venture, agent: str) -> bool:
        return agent == venture.settings.lead and not ((mission := record.MISSION.get(venture)) and mission.closed_at)

    def intend(self, call: Call[A]) -> None:
        if call.venture.now() >= record.require_open(call.venture).deadline_at:
            raise SolventError("The deadline has passed.")


class AskArgs(Args):
    question: Sentence


class Ask(Managing[AskArgs]):
    name = "mission.ask"
    summary = "Opens a question. If it is unanswered when your shift ends, it becomes the researcher's task."
    args = AskArgs

    def run(self, call: Call[AskArgs]) -> Receipt:
        number = course.ask(call.venture, call.args.question, by=call.caller.agent)
        return Receipt(f"Question {number}: {call.args.question}", {"question": number}, standing="observed")


class AnswerArgs(Args):
    question: int
    answer: Text
    """With [query N] or [claim N] for each figure. UNKNOWN is a valid answer."""


class Answer(Managing[AnswerArgs]):
    name = "mission.answer"
    hands_on = True
    summary = "Settles an open question, and cancels its task."
    args = AnswerArgs

    def run(self, call: Call[AnswerArgs]) -> Receipt:
        venture, agent, text = call.venture, call.caller.agent, call.args.answer
        question = next((it for it in record.unanswered(venture) if it.id == call.args.question), None)
        if question is None:
            raise SolventError(f"Question {call.args.question} is not open.", "Your brief lists those that are.")
        _require_borne_out(list(reports.faults(text, reports.sources(venture, text))))
        record.answer(venture, question, text, by=agent)
        if question.task:
            task_board.of(venture).cancel(venture, question.task, "Its question has been answered.", by=agent)
        return Receipt(f"Question {question.id} is answered.", {"question": question.id}, standing="observed")


class ReportArgs(Args):
    text: Markdown
    """The whole report. Cite [query N] or [claim N] in each paragraph or table that has a figure."""


class Report(Managing[ReportArgs]):
    name = "mission.report"
    hands_on = True
    summary = "Keeps a version of the report. It is refused without new evidence."
    args = ReportArgs

    def check(self, call: Call[ReportArgs]) -> None:
        _rerun(call.venture, call.args.text)

    def run(self, call: Call[ReportArgs]) -> Receipt:
        kept = reports.keep(call.venture, call.caller, call.args.text)
        mend = f" It cannot be final until this is mended:\n{reports.listed(kept.faults)}" if kept.faults else ""
        return Receipt(f"Version {kept.id} is kept.{mend}", {"version": kept.id}, standing="observed")


class Read(Managing[Args]):
    name = "mission.read"
    summary = "The latest version of the report."
    args = Args

    def run(self, call: Call[Args]) -> Receipt:
        last = record.last_report(call.venture)
        return Receipt(last.text if last else "There is no report yet.", standing="observed")


class EndArgs(Args):
    why: Text
    text: Markdown | None = None
    """The final report. Default: the latest version, as it is."""


class End(Managing[EndArgs]):
    name = "mission.end"
    summary = "Closes the mission and the venture with a final report. Open questions stay UNKNOWN, on record."
    args = EndArgs

    def check(self, call: Call[EndArgs]) -> None:
        _rerun(call.venture, call.args.text or "")

    def run(self, call: Call[EndArgs]) -> Receipt:
        venture, text, final = call.venture, call.args.text, record.last_report(call.venture)
        if text and not (final and final.text == text):
            final = reports.keep(venture, call.caller, text)
        if final is None:
            raise SolventError("There is no report yet.", "Give the final one as text.")
        _require_borne_out(final.faults)
        reason = f"{call.caller.agent} ended the mission: {call.args.why}"
        course.close(venture, record.require_open(venture), "early", reason, by=call.caller.agent)
        return Receipt(f"The mission is closed, and version {final.id} is final.", standing="observed")


def _require_borne_out(faults: list[str]) -> None:
    if faults:
        raise SolventError("Every figure must agree with a source that it cites.", reports.listed(faults))


def _rerun(venture: Venture, text: str) -> None:
    """Any version may become the final one at the deadline, so each query is rerun when it is first cited."""
    done = {name for earlier in record.cited_so_far(venture) for name in earlier}
    for name, source in reports.sources(venture, text).items():
        if isinstance(source, queries.Query) and name not in done:
            queries.require_repeatable(venture, source)
