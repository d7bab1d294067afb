"""Write exercises/ from solutions/, the labs' set-up cell, and the copies that Colab opens.

With --check, only fail if any is out of date.
"""

import re
import sys
from pathlib import Path

import colab
import jupytext
import nbformat

from memlab.cli import lab, notebooks
from memlab.runs.files import write_atomically

ROOT = Path(__file__).parents[1]
LABS = "memlab/notebooks/labs.ipynb"
SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n.*?^ *# END SOLUTION$", re.MULTILINE | re.DOTALL)


def for_students(solution: Path) -> str:
    notebook = jupytext.read(solution)
    notebook.cells = [x for x in notebook.cells if "solution" not in x.metadata.get("tags", ())]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    for index, cell in enumerate(notebook.cells):
        cell.source = SOLUTION.sub(r"\1raise NotImplementedError  # your code here", cell.source)
        cell.id, cell.metadata = f"cell-{index}", {}
        if "SOLUTION" in cell.source:
            sys.exit(f"{solution.name} has a solution marker without its partner")
    notebooks.add_set_up(notebook)
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"


def labs() -> str:
    notebook = nbformat.read(ROOT / LABS, 4)
    notebooks.add_set_up(notebook)
    return nbformat.writes(notebook) + "\n"


def update(wanted: dict[str, str], folder: str) -> None:
    """Write these files, which should be the only notebooks in `folder`."""
    for name, text in wanted.items():
        if not (ROOT / name).exists() or (ROOT / name).read_text(encoding="utf-8") != text:
            if sys.argv[1:] == ["--check"]:
                sys.exit(f"{name} is out of date: run make exercises")
            write_atomically(ROOT / name, text.encode())
    for path in (*ROOT.glob(f"{folder}/*.ipynb"), *ROOT.glob(f"{folder}/[a-z]*/*.ipynb")):
        if (name := path.relative_to(ROOT).as_posix()) not in wanted:
            sys.exit(f"{name} is not made from anything: delete it")


exercises = {f"exercises/{x.stem}.ipynb": for_students(x) for x in ROOT.glob("solutions/*.py")}
update(exercises | {LABS: labs()}, "exercises")
update(colab.copies(lab.notebooks()), colab.FOLDER)
