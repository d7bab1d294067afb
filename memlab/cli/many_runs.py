"""`memlab sweep` and `memlab study`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import memlab
from memlab import registry, studies
from memlab.cli import flags
from memlab.cli.outputs import add_outputs, path_argument, present
from memlab.errors import MemlabError, RunError, SettingsError
from memlab.frame.allowed import Whole
from memlab.frame.settings import Settings
from memlab.frame.storage import writable_csv


def add_sweep(parser: ArgumentParser, kind: type[Settings]) -> None:
    parser.epilog = "Each setting takes a list, as in --entropy 0.01 0.1 --heads 32 64,64."
    seeds = "seeds of each combination, counted up from --seed (default 5)"
    parser.add_argument("--seeds", type=Whole.read, default=5, metavar="N", help=seeds)
    folder = "keep every run there, so that the same command resumes"
    parser.add_argument("--out", type=path_argument, metavar="FOLDER", help=folder)
    parser.add_argument("--csv", metavar="FILE", help="a row for each setting, seed and generation")
    add_outputs(parser)
    flags.add_settings(parser, kind, lists=True)
    parser.set_defaults(command=_sweep, kind=kind, carry_on=_how_to_carry_on)


def _sweep(arguments: Namespace) -> None:
    table = arguments.csv and writable_csv("csv", arguments.csv)
    values = flags.read_lists(arguments, arguments.kind)
    # Some settings are allowed only together, so begin from the first value of each.
    first = {name: x[0] for name, x in values.items()}
    settings = arguments.kind(seed=Whole.read(getattr(arguments, "seed", "0")), **first)
    study = memlab.sweep(settings, seeds=arguments.seeds, out=arguments.out, **values)
    try:
        present(study, arguments)
    finally:  # a figure that fails must not cost the table
        if table:
            study.to_csv(table)
            print(f"The table is saved as {table}", file=sys.stderr)
    _require_whole(study, arguments.out)


def _require_whole(study: studies.Study, out: Path | None) -> None:
    """A script must be able to tell from the exit status that something is missing."""
    if out is not None:
        path = out / f"{study.name}.json"
        if not path.is_file() or path.read_text("utf-8").strip() != study.to_json():
            raise RunError(f"the study is not saved as {path}: give the same command again")
        print(f"The study is saved as {path}", file=sys.stderr)
    if study.diverged:
        total = len(study.arms) + len(study.diverged)
        raise MemlabError(f"{len(study.diverged)} of the {total} arms diverged")


def add_study(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=f"one of {', '.join(registry.designs())}")
    parser.add_argument(
        "--stored", action="store_true", help="show the shipped result: no training"
    )
    folder = "where pieces are kept, so that the same command resumes (default runs/studies)"
    parser.add_argument(
        "--out", type=path_argument, default="runs/studies", metavar="FOLDER", help=folder
    )
    for flag, default, meaning in (
        ("--seeds", None, "seeds of each arm, in place of the study's own number"),
        ("--parts", None, "divide the work between this many processes"),
        ("--part", None, "and let this one do part N"),
    ):
        parser.add_argument(flag, type=Whole.read, default=default, metavar="N", help=meaning)
    add_outputs(parser)
    parser.set_defaults(command=_study, carry_on=_how_to_carry_on)


def _study(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("seeds", "part", "parts")}
    given = {name: value for name, value in options.items() if value is not None}
    if arguments.stored:
        if given:
            unused = " and ".join(f"--{name}" for name in given)
            raise SettingsError(f"{unused} must be left out with --stored, which trains nothing")
        present(studies.load(arguments.name), arguments)
        return
    study = studies.run(arguments.name, arguments.out, progress=True, **given)
    if study is None:
        print("This part is done. The last part to finish writes the study.", file=sys.stderr)
        return
    present(study, arguments)
    _require_whole(study, arguments.out)


def _how_to_carry_on(arguments: Namespace) -> str:
    resumes = arguments.out and not getattr(arguments, "stored", False)
    return " To carry on, give the same command." if resumes else ""
