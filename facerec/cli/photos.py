"""The commands for single photos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facerec.cli import options
from facerec.cli.screen import console, say, track

Photos = Annotated[list[Path], Argument(metavar="IMAGE...", help="Photos with one face each.")]


def identify(
    photos: Photos,
    gallery: Annotated[
        Path, Option(metavar="DIR", help="A folder, or a photo, for each person.", exists=True, file_okay=False)
    ],
    top: Annotated[int, Option(metavar="N", min=1, help="How many people to list.")] = 5,
    recognizer: Annotated[str, Option(metavar="NAME", help="The recognizer.")] = "robust",
    alignment: Annotated[str, Option(metavar="NAME", help="The alignment.")] = "search",
    deocclusion: Annotated[str, Option(metavar="NAME", help="The deocclusion.")] = "none",
    jobs: options.Jobs = None,
) -> None:
    """Rank a gallery's people by their likeness to a photo."""
    from facerec.recognition.settings import Parts
    from facerec.report.listings import ranking_table
    from facerec.report.terminal import print_table
    from facerec.study import identification
    from facerec.study.workers import start_workers

    method = Parts().method(recognizer, alignment, deocclusion, "auto", {})
    with start_workers(jobs) as workers:
        answers, notes = identification.identify(photos, gallery, method, workers, track)
    for note in notes:
        say(f"Note: {note}")
    for answer in answers:
        print_table(console(), ranking_table(answer, top))
    print("This is a closed set: someone in the gallery always ranks first, even if the person is not in it.")
