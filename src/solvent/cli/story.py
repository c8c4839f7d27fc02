"""A rehearsal in the terminal: its story as it unfolds, above a bar of progress."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from solvent.books import profit
from solvent.core.text import printable
from solvent.rehearsal import results
from solvent.rehearsal.market.world import World
from solvent.rehearsal.results import Result
from solvent.rehearsal.stage import Stage
from solvent.rehearsal.story import Story, StoryEntry
from solvent.runtime import launch
from solvent.store.venture import Venture

_STYLES = {"plain": "", "good": "green", "bad": "red", "guard": "cyan"}
_BARS = "▁▂▃▄▅▆▇█"
_WIDEST_CURVE = 40


def play(stage: Stage, days: int, *, quiet: bool) -> Result:
    launch.check_sandbox(stage.venture)
    with _Watch(stage.venture, days, quiet=quiet) as watch:
        for hours in World(stage, stage.seed).hours(days):
            watch.show(hours)
    return results.read(stage)


class _Watch(Progress):
    def __init__(self, venture: Venture, days: int, *, quiet: bool) -> None:
        console = Console(quiet=quiet, highlight=False)
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[figures]}")
        super().__init__(*columns, console=console, transient=True, disable=quiet or not console.is_terminal)
        self._venture, self._days, self._story, self._day = venture, days, Story(venture), 0
        self._bar = self.add_task("SIMULATED", total=24 * days, figures="")

    def show(self, hours: int) -> None:
        for told in self._story.news():
            self._tell(told)
        day, earned = min(hours // 24 + 1, self._days), self._venture.show(profit.so_far(self._venture).profit)
        self.update(self._bar, completed=hours, figures=f"day {day} of {self._days}, profit {earned}")

    def _tell(self, told: StoryEntry) -> None:
        day, self._day = "" if told.day == self._day else f"Day {told.day}", told.day
        text = Text(printable(told.text), _STYLES[told.tone])
        if not self.console.is_terminal:
            self.console.print(Text(f"{day:<8}") + text, soft_wrap=True)
            return
        row = Table.grid()
        row.add_column(width=8, style="dim")
        row.add_row(day, text)
        self.console.print(row)


def curve(amounts: list[int | None]) -> str:
    """A line of text whose height follows the amounts."""
    known = [amount for amount in amounts if amount is not None]
    shown = known[:: -(len(known) // _WIDEST_CURVE + 1)][::-1]
    low, high = min(shown, default=0), max(shown, default=0)
    return "".join(_BARS[(amount - low) * (len(_BARS) - 1) // max(high - low, 1)] for amount in shown)
