"""Write an exam and its marking scheme, as HTML to print and as Markdown to edit."""

import argparse
import re
import secrets
from pathlib import Path
from typing import NoReturn

from exam.pages import SEED_DIGITS, SEED_RULE, label, paper, scheme
from exam.printing import as_html
from exam.templates import ExamError

GUESSABLE = 10**15


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\n")


def _save(path: Path, text: str) -> str:
    """Never replaces a file. Returns the line to print."""
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except FileExistsError:
        if path.read_bytes() != text.encode():
            return f"{path} was edited, so it is kept. Move it away to get a new one."
    return str(path)


def write(seed: int, folder: Path) -> list[str]:
    version, pages = label(seed), {"paper": paper(seed), "scheme": scheme(seed)}
    lines = [f"Seed {seed}, version {version}. Keep the seed and the scheme secret."]
    if seed < GUESSABLE:
        lines.append("A student could guess so short a seed. For a real exam, give no seed.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        lines.append(_save(folder / f"{version}-{name}.html", as_html(text)))
        lines.append(_save(folder / f"{version}-{name}.md", text))
    return lines


def main(arguments: list[str] | None = None) -> None:
    parser = Parser(prog="python -m exam", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("seed", nargs="?", metavar="SEED", help="default: a large random one")
    source.add_argument(
        "--html", type=Path, metavar="FILE", help="only print the HTML for an edited Markdown file"
    )
    parser.add_argument(
        "--out", type=Path, default="build/exam", metavar="FOLDER", help="default: build/exam"
    )
    options = parser.parse_args(arguments)

    if options.html:
        try:
            page = as_html(options.html.read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "it is not UTF-8 text")
            parser.error(f"cannot read {options.html}: {reason}")
        # Plain ASCII survives any terminal's encoding.
        print(page.encode("ascii", "xmlcharrefreplace").decode(), end="")
        return

    seed = str(10**19 + secrets.randbelow(9 * 10**19)) if options.seed is None else options.seed
    if not re.fullmatch(f"[0-9]{{1,{SEED_DIGITS}}}", seed):
        parser.error(f"{SEED_RULE}, not {seed!r}")
    try:
        lines = write(int(seed), options.out)
    except ExamError as error:
        parser.error(str(error))
    except OSError as error:
        parser.error(f"cannot write in {options.out}: {error.strerror}. Choose another with --out")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
