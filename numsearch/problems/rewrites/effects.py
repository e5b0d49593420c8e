"""What code may do to the array behind a variable."""

import ast

from numsearch.programs.code import Code

_VIEWS = {"T", "real", "imag", "flat", "reshape", "ravel", "view", "transpose", "squeeze", "swapaxes"}
_PASS_THROUGH = {"asarray", "asanyarray", "ascontiguousarray", "atleast_1d", "atleast_2d", "flip", *_VIEWS}
_CHANGE_IN_PLACE = {
    *(
        "append",
        "clear",
        "extend",
        "fill",
        "insert",
        "partition",
        "pop",
        "put",
        "remove",
        "resize",
        "reverse",
    ),
    *("sort", "update"),
}
_CHANGE_FIRST_ARGUMENT = {"at", "copyto", "fill_diagonal", "place", "put", "putmask", "shuffle"}
_READING_BUILTINS = {
    "abs",
    "complex",
    "float",
    "int",
    "isinstance",
    "len",
    "max",
    "min",
    "print",
    "range",
    "sum",
}


def is_only_read(program: Code, use: ast.expr, may_escape: bool = False) -> bool:
    """Whether this use of an array, and any variable that it is assigned to, only look at the numbers.

    With `may_escape` it may also be returned, or put in a container.
    """
    return _is_only_read(program, use, may_escape, set())


def _is_only_read(program: Code, use: ast.expr, may_escape: bool, seen: set[ast.AST]) -> bool:
    if use in seen:
        return True
    seen.add(use)
    outer = program.parent(use)
    if not isinstance(getattr(use, "ctx", ast.Load()), ast.Load):
        return False
    match outer:
        case ast.Subscript(value=value) if value is use:
            return _is_only_read(program, outer, may_escape, seen)
        case ast.Attribute(attr=name) if name in _VIEWS:
            call = program.parent(outer)
            is_method = isinstance(call, ast.Call) and call.func is outer
            return _is_only_read(program, call if is_method else outer, may_escape, seen)  # type: ignore[arg-type]
        case ast.Attribute(attr=name, ctx=context):
            return name not in _CHANGE_IN_PLACE and isinstance(context, ast.Load)
        case ast.Assign(targets=[ast.Name() as name]):
            return all(_is_only_read(program, read, may_escape, seen) for read in program.reads(name))
        case ast.Call() | ast.keyword():
            return _call_only_reads(program, use, may_escape, seen)
        case ast.Return() | ast.Tuple() | ast.List() | ast.Dict():
            return may_escape or isinstance(program.parent(outer), ast.Subscript)
    return isinstance(
        outer, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.Slice | ast.AugAssign
    )


def _call_only_reads(program: Code, use: ast.expr, may_escape: bool, seen: set[ast.AST]) -> bool:
    call = next(outer for outer in program.ancestors(use) if isinstance(outer, ast.Call))
    meaning = program.meaning(call.func)
    name = meaning.rpartition(".")[2]
    if any(
        each.arg and (each.arg.startswith("overwrite") or (each.arg == "out" and each.value is use))
        for each in call.keywords
    ):
        return False
    if name in _PASS_THROUGH:
        return _is_only_read(program, call, may_escape, seen)
    if isinstance(call.func, ast.Attribute) and call.func.attr == "dot":
        return True
    library = (
        meaning.startswith(("numpy.", "scipy.", "math.", "numsearch.")) and name not in _CHANGE_FIRST_ARGUMENT
    )
    return library or meaning in _READING_BUILTINS


def is_constant_in(program: Code, name: ast.Name, region: ast.AST) -> bool:
    """Whether a variable is neither assigned nor changed within a region."""
    if program.meaning(name):
        return True
    inside = set(ast.walk(region))
    if inside.intersection(program.bindings(name)):
        return False
    return all(is_only_read(program, read, may_escape=True) for read in program.reads(name) if read in inside)
