"""`memlab run`, and `memlab demo`, which is one of its cases."""

import sys
from argparse import ArgumentParser, Namespace

import memlab
from memlab.cli import flags
from memlab.cli.outputs import add_outputs, path_argument, present
from memlab.errors import RunError
from memlab.frame import runs
from memlab.frame.settings import Settings


def add_run(parser: ArgumentParser, kind: type[Settings]) -> None:
    parser.add_argument(
        "--out", type=path_argument, metavar="FOLDER", help="save the run in a new folder"
    )
    parser.add_argument("--resume", action="store_true", help="carry on any run in --out")
    add_outputs(parser)
    flags.add_settings(parser, kind)
    parser.set_defaults(command=_run, kind=kind, carry_on=_how_to_carry_on)


def _run(arguments: Namespace) -> None:
    settings = flags.read_settings(arguments, arguments.kind)
    result = memlab.run(settings, out=arguments.out, resume=arguments.resume, progress=True)
    present(result, arguments)
    if arguments.out and not runs.is_finished(arguments.out):
        raise RunError(
            f"the result above is not saved. Once {arguments.out} can be written, give the same "
            "command with --resume"
        )
    if arguments.out:
        print(f"The run is saved in {arguments.out}", file=sys.stderr)


def _how_to_carry_on(arguments: Namespace) -> str:
    return " To carry on, give the same command with --resume." if arguments.out else ""
