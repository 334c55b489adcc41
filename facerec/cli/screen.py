"""Tables go to standard output; progress, notes and errors to standard error."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

Item = TypeVar("Item")

_CONTROLS = {code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160)) if chr(code) != "\n"}


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup into users' text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(message: str, style: str = "") -> None:
    """Print a message on standard error, unwrapped so that its paths can be copied."""
    console(stderr=True).print(message.translate(_CONTROLS), style=style, soft_wrap=True)


def track(items: Iterable[Item], *, total: int, description: str) -> Iterator[Item]:
    """Pass items through under a progress bar; in a log, with a line every half minute."""
    import time

    from rich.progress import track

    screen = console(stderr=True)
    if screen.is_terminal:
        yield from track(items, f"{description:<14}", total=total, console=screen, transient=True)
        return
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        if done == total or time.monotonic() - shown > 30:
            say(f"{description}: {done / total:.0%}")
            shown = time.monotonic()
        yield item
