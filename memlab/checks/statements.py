"""A notebook's code as statements, and which of them an answer depends on."""

import ast
import linecache
import re
import symtable
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_TIMED = re.compile(r"\A\s*%%(time|capture)\b.*|^%time +", re.MULTILINE)  # plain code inside


@dataclass(eq=False)
class Statement:
    """One statement at the top level of a cell, or a whole cell that is not valid Python."""

    cell: int  # counting code cells from 1
    code: ast.stmt | Exception
    text: str
    defines: set[str]  # with def or class
    binds: set[str]  # in any way
    reads: set[str] = field(default_factory=set)  # global names, inside its functions too
    filename: str = ""  # under which a traceback finds its cell's lines

    @property
    def place(self) -> str:
        return f"line {getattr(self.code, 'lineno', 1)} of code cell {self.cell}"

    @property
    def borrows(self) -> bool:
        """Whether it only fetches what another file defines."""
        fetches = "from_notebook" in self.reads and not self.defines
        return fetches or isinstance(self.code, ast.ImportFrom)


def statements_of(cells: list[str]) -> list[Statement]:
    found = []
    for number, cell in enumerate(cells, start=1):
        try:
            source = TransformerManager().transform_cell(_TIMED.sub("", cell))
            filename = f"<saved cell {hash(source)}>"
            linecache.cache[filename] = (0, None, source.splitlines(True), filename)
            lines = source.encode().splitlines(True)
            found += [_statement(number, x, lines, filename) for x in ast.parse(source).body]
        except Exception as error:  # a bad character or deep nesting is no SyntaxError
            defines = set(re.findall(r"^ ?(?:def|class) +(\w+)", cell, re.MULTILINE))
            assigns = set(re.findall(r"^(\w+) *=", cell, re.MULTILINE))
            found.append(Statement(number, error, cell, defines, defines | assigns))
    return found


def names_used(
    names: Iterable[str], statements: list[Statement], alters: Mapping[Statement, set[str]] = {}
) -> set[str]:
    """These names, those that their definitions read, and so on."""
    used, more = set[str](), set(names)
    while more:
        used |= more
        makers = (x for x in statements if x.binds.union(alters.get(x, ())) & more)
        more = {name for x in makers if not _waits(x) for name in x.reads} - used
    return used


def needed_for(names: Iterable[str], statements: list[Statement]) -> list[Statement]:
    """The statements that make or alter these names, and the names that those use, in order."""
    alters = _alterations(statements)
    used = names_used([*names, "*"], statements, alters)
    return [x for x in statements if (x.binds | alters[x]) & used and not _waits(x)]


def _statement(cell: int, node: ast.stmt, lines: list[bytes], filename: str) -> Statement:
    # Cut from the source, since `ast.unparse` cannot write every valid f-string.
    first = min(x.lineno for x in (node, *getattr(node, "decorator_list", ())))
    *whole, last = lines[first - 1 : node.end_lineno]
    text = b"".join([*whole, last[: node.end_col_offset]])[node.col_offset :].decode()
    table = symtable.symtable(text, "cell", "exec")
    binds = {x.get_name() for x in table.get_symbols() if x.is_assigned() or x.is_imported()}
    if isinstance(node, ast.ImportFrom) and (node.module == "__future__" or not binds):
        binds = {"*"}  # it may matter to anything
    defines = {node.name} if isinstance(node, _DEFINITIONS) else set()
    return Statement(cell, node, text, defines, binds, set(_globals_read(table)), filename)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (x.get_name() for x in table.get_symbols() if x.is_global() and x.is_referenced())
    for inner in table.get_children():
        yield from _globals_read(inner)


def _waits(statement: Statement) -> bool:
    """Whether it is an `if ready(...)`, which trains with answers and is no part of one."""
    return isinstance(statement.code, ast.If) and "ready" in statement.reads


def _alterations(statements: list[Statement]) -> dict[Statement, set[str]]:
    """What each may change in place: `table[0] = 1`, `fill(table)` or `register(SomeClass)`."""
    functions = {name: x for x in statements for name in x.defines}
    imports = [x.binds for x in statements if isinstance(x.code, ast.Import | ast.ImportFrom)]
    classes = {name for name, x in functions.items() if isinstance(x.code, ast.ClassDef)}

    def altered(statement: Statement, callers: set[str]) -> Iterator[str]:
        if "sys.path" in statement.text:  # any import may depend on it
            yield "*"
        if "register" in statement.text:
            yield from statement.reads & classes
        for node in ast.walk(statement.code) if isinstance(statement.code, ast.stmt) else ():
            match node:
                case ast.Global(names):
                    yield from names
                case (
                    ast.Attribute(target, ctx=ast.Store())
                    | ast.Subscript(target, ctx=ast.Store())
                    | ast.Expr(ast.Call(ast.Attribute(target)))
                ):
                    while isinstance(target, ast.Attribute | ast.Subscript):
                        target = target.value
                    yield from {getattr(target, "id", "")} & statement.reads
                case ast.Expr(ast.Call(ast.Name(name), given)) if name in functions:
                    yield from {x.id for x in given if isinstance(x, ast.Name)} - functions.keys()
                    if name not in callers:
                        yield from altered(functions[name], callers | {name})

    return {
        x: set() if x.defines else set(altered(x, set())).difference(*imports) for x in statements
    }
