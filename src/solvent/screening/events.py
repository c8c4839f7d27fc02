"""What the reader leaves in the log."""

from collections.abc import Mapping

from solvent.core.events import ByOwner, Payload


class ReadingMade(Payload, kind="reading.made", says="Reading {reading}, of {question}: {said}", level="detail"):
    """The body is whose text it was, and the start of the text."""

    reading: int
    question: str
    answer: str | None
    """None if the reply made no sense."""
    model: str

    def words(self, body: str, size: int) -> Mapping[str, str]:
        return {"said": self.answer or "no answer"}


class ReadingOverruled(ByOwner, kind="reading.overruled", says="You answered reading {reading}: {answer}"):
    reading: int
    question: str
    answer: str


class ReaderTried(Payload, kind="reading.tried", level="detail"):
    model: str
    passed: bool

    def sentence(self) -> str:
        return f"Model {{model}} {'passed' if self.passed else 'failed'} the reader's examples"
