"""The `memlab` command. Results go to stdout, and everything else to stderr."""

import gc
import os
import sys
import warnings
from argparse import ArgumentParser, Namespace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from memlab import registry
from memlab.cli import doctor, lab
from memlab.cli.runs import (
    add_outputs,
    add_run,
    add_study,
    add_sweep,
    check_figure_path,
    path_argument,
    show_run,
)
from memlab.errors import MemlabError, suggestion
from memlab.settings import Learning


def main(argv: list[str] | None = None) -> int:
    if argv is None:  # imports and tracing make millions of objects, and little garbage
        gc.set_threshold(50_000, 20, 100)
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        hint = suggestion(unknown[0].split("=")[0], _flags(arguments))
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    if argv is None and sys.argv[1] == "demo" and not {"preset", "memory"} & vars(arguments).keys():
        # A small network's kernels take less time than handing them to another thread does.
        os.environ.setdefault("PJRT_NPROC", "1")
    try:
        check_figure_path(getattr(arguments, "figure", None))
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments.command(arguments)
    except (MemlabError, OSError) as error:
        print(f"memlab: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"\nmemlab: stopped.{arguments.carry_on(arguments)}", file=sys.stderr)
        if argv is None:  # a usual exit would wait for JAX to finish whatever it is computing
            sys.stdout.flush()
            os._exit(130)
        return 130
    return 0


def _flags(arguments: Namespace) -> list[str]:
    settings = arguments.kind.declared if "kind" in arguments else ()
    return ["--" + x.replace("_", "-") for x in (*vars(arguments), *settings)]


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"memlab: warning: {message}", file=sys.stderr)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="memlab", description="Reinforcement learning with memory.")
    parser.add_argument("--version", action="version", version=f"memlab {version('memlab')}")
    parser.set_defaults(carry_on=lambda _: "")  # what to say after Ctrl-C
    commands = parser.add_subparsers(required=True, title="commands")

    demo = _command(commands, "demo", "Run in-context accumulation and draw it.")
    add_run(demo, registry.kinds()["in-context"])
    demo.set_defaults(figure=Path("memlab-demo.png"))

    run = _command(commands, "run", "Run one experiment.")
    experiments = run.add_subparsers(required=True, title="experiments")
    for name, kind in registry.kinds().items():
        add_run(_command(experiments, name, kind.__doc__ or ""), kind)

    sweep = _command(commands, "sweep", "Run every combination of some values, on several seeds.")
    experiments = sweep.add_subparsers(required=True, title="experiments")
    for name, kind in registry.kinds().items():
        if issubclass(kind, Learning):
            add_sweep(_command(experiments, name, kind.__doc__ or ""), kind)

    show = _command(commands, "show", "Print a saved run.")
    show.add_argument("run", type=path_argument, metavar="RUN", help="the run's folder")
    add_outputs(show)
    show.set_defaults(command=show_run)

    add_study(_command(commands, "study", "Recompute a study over many seeds, or show it."))

    lab.add_lab(_command(commands, "lab", "Open JupyterLab on the live labs and the exercises."))
    lab.add_progress(_command(commands, "progress", "Show your marks so far."))
    lab.add_grade(_command(commands, "grade", "Run and mark students' work. This is no sandbox."))

    check = _command(commands, "doctor", "Print versions, the device, and advice about GPUs.")
    check.set_defaults(command=lambda _: print(doctor.report()))
    return parser


def _command(commands: Any, name: str, summary: str) -> ArgumentParser:
    # An abbreviation that works today would break as soon as a similar flag was added.
    return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
