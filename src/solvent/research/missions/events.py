"""A mission's start and close, its reports and its questions."""

from datetime import datetime

from solvent.core.events import Payload


class MissionEvent(Payload, kind="mission.", topic="evidence"): ...


class MissionStarted(MissionEvent, kind="mission.started", says="The mission started"):
    deadline: datetime


class MissionReopened(MissionEvent, kind="mission.reopened", says="The mission is open again"): ...


class MissionClosed(MissionEvent, kind="mission.closed", says="The mission closed: {body}"):
    cause: str
    final: int | None
    unanswered: list[int]
    intervention: bool = False


class Reported(MissionEvent, kind="mission.reported", standing="reported"):
    SAYS = "Version {version} of the report was written"
    version: int
    characters: int
    faults: int


class QuestionEvent(Payload, kind="question.", topic="evidence", standing="reported"):
    question: int


class QuestionAsked(QuestionEvent, kind="question.asked", says="Question {question}: {body}"): ...


class QuestionAnswered(QuestionEvent, kind="question.answered", says="Question {question} answered: {body}"): ...
