"""Translates expressions."""

import ast
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from numsearch.problems.compiling import (
    arrays,
    calls,
    container_methods,
    containers,
    creating,
    equation_syntax,
    equations,
    frames,
    functions,
    indexing,
    loose_records,
    objects,
    records,
    scalars,
    shaping,
    strings,
    times,
    ufuncs,
    uses,
    variables,
)
from numsearch.problems.compiling.builtin_calls import tabled
from numsearch.problems.compiling.conditions import chosen, compared, present, short_circuit, truth
from numsearch.problems.compiling.inputs import label
from numsearch.problems.compiling.iteration import as_table, comprehension, listed
from numsearch.problems.compiling.reductions import product
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import (
    BOOL,
    LABEL,
    LENGTH,
    NONE,
    ArrayType,
    CellType,
    DictType,
    FormattedType,
    FunctionType,
    ListType,
    NumberType,
    OutsideType,
    RowType,
    TupleType,
    UnusableType,
    in_words,
    is_label,
    is_string,
)
from numsearch.problems.compiling.writer import FunctionWriter, Typed, usable

_CONSTANTS = {
    f"{module}.{name}": getattr(math, name)
    for module in ("math", "numpy")
    for name in ("pi", "e", "inf", "nan")
}
_TAKE_TUPLES = [f"numpy.{name}" for name in ("array", "vstack", "stack", "column_stack", "select")]
_WORDS = {
    ast.NamedExpr: "`:=`",
    ast.Yield: "`yield`",
    ast.GeneratorExp: "a generator that is kept",
}


def value(out: FunctionWriter, node: ast.expr) -> Typed:
    outer, out.at = out.at, node
    try:
        result = _value(out, node)
    finally:
        out.at = outer
    if result.type == functions.UNBORN.type and not isinstance(out.program.parent(node), ast.Attribute):
        raise Refusal("handing on an object that is still being made", "pass its fields")
    return result if _may_be_none(out, out.program.parent(node)) else present(result)


def _may_be_none(out: FunctionWriter, holder: ast.AST) -> bool:
    match holder:
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()]) | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name() as name):
            return not out.program.meaning(name)
    return isinstance(
        holder,
        ast.Return | ast.Assign | ast.NamedExpr | ast.Tuple | ast.If | ast.While | ast.IfExp | ast.BoolOp,
    )


def _value(out: FunctionWriter, node: ast.expr) -> Typed:
    match node:
        case _ if node in out.displays:
            return containers.make_tuple(calls.arguments(out, out.displays[node])[0])
        case ast.Constant(value=None):
            return Typed("None", NONE)
        case ast.Constant(value=str() as text):
            return label(out, text)
        case ast.Constant(value=int() | float() | complex() as constant):
            return scalars.literal(constant)
        case ast.Name() | ast.Attribute() if (known := _library_value(out, node)) is not None:
            return known
        case ast.Call() | ast.Subscript() | ast.Tuple() if indexing.written_slice(out.program, node):
            return Typed("", OutsideType(ast.unparse(node), (("slice", ""),)))
        case ast.NamedExpr(target=ast.Name(id=name)) if uses.is_set_before_use(out.program, node):
            variables.assign(out, name, out.value(node.value))
            return out.variables[name]
        case ast.Subscript() if out.program.meaning(node.value) == "numpy.r_":
            items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            return shaping.run_together(out, calls.in_order(out, items))
        case ast.Name():
            return variables.read(out, node)
        case ast.Attribute() if objects.is_member(out.program, node):
            return objects.member(out, node)
        case ast.Attribute():
            return _attribute(out, out.value(node.value), node.attr)
        case ast.Subscript(value=ast.Attribute() as rows) if rows.attr in frames.ACCESSORS:
            return frames.item(out, out.value(rows.value), rows.attr, node.slice)
        case ast.Subscript(
            value=ast.Call(func=ast.Attribute(attr="split" | "rsplit" | "partition")) as call
        ) if not (out.program.meaning(call.func) or isinstance(node.slice, ast.Slice)):
            return strings.piece(out, call, node.slice)
        case ast.Subscript(slice=ast.Tuple(elts=cuts)) if out.program.meaning(node.value) == "numpy.mgrid":
            return creating.grid(out, cuts)
        case ast.JoinedStr():
            return strings.f_string(out, node)
        case ast.Subscript():
            return item(out, out.value(node.value), node.slice)
        case ast.BinOp():
            left, right = calls.in_order(out, [node.left, node.right])
            return operation(out, node.op, left, right)
        case ast.UnaryOp(op=ast.Not()):
            return Typed(truth(out, node), BOOL)
        case ast.UnaryOp():
            positive = partial(scalars.arithmetic, "*", scalars.literal(1))
            unary: dict[type, Callable[[Typed], Typed]] = {
                ast.USub: scalars.negative,
                ast.Invert: scalars.inverted,
            }
            return of_numbers(out, unary.get(type(node.op), positive), out.value(node.operand))
        case ast.Compare():
            return compared(out, node)
        case ast.BoolOp():
            return short_circuit(out, node)
        case ast.IfExp():
            return chosen(
                out, truth(out, node.test), partial(out.value, node.body), partial(out.value, node.orelse)
            )
        case ast.Call(args=[], keywords=[_, *_] as given) if out.program.is_call(node, "dict"):
            keys: list[ast.expr | None] = [ast.Constant(each.arg) if each.arg else None for each in given]
            return _display(out, ast.copy_location(ast.Dict(keys, [each.value for each in given]), node))
        case ast.Call():
            return calls.call(out, node)
        case ast.Lambda():
            return functions.made_here(out, node)
    return _display(out, node)


def _display(out: FunctionWriter, node: ast.expr) -> Typed:
    match node:
        case ast.Tuple() | ast.List():
            parent, parts = out.program.parent(node), calls.arguments(out, node.elts)[0]
            if parts and out.program.is_call(parent, "numpy.concatenate", "numpy.hstack"):
                return containers.make_tuple(parts)  # Each is worked out as it is copied.
            parts = [arrays.settled(out, part) for part in parts]
            # numpy takes a list that is written out as it takes a tuple, whose items may differ in type.
            is_tuple = isinstance(node, ast.Tuple) or (
                parts and out.program.meaning(getattr(parent, "func", node)) in _TAKE_TUPLES
            )
            if getattr(parent, "arg", "") in ("events", "args"):
                is_tuple = is_tuple or out.program.is_call(
                    out.program.parent(parent), "scipy.integrate.solve_ivp"
                )
            if parts and equation_syntax.is_start(out.program, node):
                return arrays.settled(out, equations.floats(out, containers.make_tuple(parts)))
            return containers.make_tuple(parts) if is_tuple else containers.make_list(out, parts)
        case ast.ListComp():
            return listed(out, node)
        case ast.SetComp():
            table = out.named(containers.empty(out, DictType(out.site(), "set")), "table")
            with comprehension(out, node):
                containers.set_item(out, table, out.value(node.elt), scalars.literal(True))
            return table
        case ast.Set():
            return tabled(out, "set", ast.copy_location(ast.Tuple(node.elts, ast.Load()), node))
        case ast.DictComp():
            table = out.named(containers.empty(out, DictType(out.site())), "table")
            with comprehension(out, node):
                containers.set_item(
                    out, table, *(arrays.settled(out, v) for v in calls.in_order(out, [node.key, node.value]))
                )
            return table
        case ast.Dict() if all(node.keys):
            return _dictionary(out, node)
    raise Refusal(_WORDS.get(type(node), out.program.summary(node)))


def _dictionary(out: FunctionWriter, node: ast.Dict) -> Typed:
    """One whose keys are written out is a record, until it is used as a table."""
    names = [key.value for key in node.keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    values = [arrays.settled(out, each) for each in calls.in_order(out, node.values)]
    if names and len(set(names)) == len(values) and ("table", *names) not in out.assembly.choices:
        return containers.make_record(out, values, names, "dict")
    table = out.named(containers.empty(out, DictType(out.site())), "table")
    for key, each in zip(filter(None, node.keys), values, strict=True):
        containers.set_item(out, table, out.value(key), each)
    return table


def _library_value(out: FunctionWriter, node: ast.expr) -> Typed | None:
    meaning = out.program.meaning(node)
    if meaning in _CONSTANTS:
        constant = scalars.literal(_CONSTANTS[meaning])
        return Typed(f"np.{meaning.partition('.')[2]}", constant.type)
    if meaning in creating.DTYPES:
        return creating.dtype_value(creating.DTYPES[meaning])
    if meaning.startswith("scipy.constants.") and isinstance(node, ast.Attribute):
        from scipy import constants

        return scalars.literal(found) if type(found := getattr(constants, node.attr, None)) is float else None
    return Typed("None", NONE) if meaning == "numpy.newaxis" else None


def of_numbers(out: FunctionWriter, function: Callable[..., Typed], *operands: Typed) -> Typed:
    """An operator, which applies to each element if an operand is an array."""
    return (
        arrays.elementwise(out, function, *operands)
        if any(map(arrays.is_array, operands))
        else function(*operands)
    )


def operation(out: FunctionWriter, operator: ast.operator, left: Typed, right: Typed) -> Typed:
    if isinstance(operator, ast.MatMult):
        if not (arrays.is_array(left) or arrays.is_array(right)):
            raise Refusal("`@` of anything but arrays", "use numpy arrays")
        return product(out, left, right)
    symbol, kinds = scalars.SYMBOLS[type(operator)], {type(left.type), type(right.type)}
    if symbol == "-" and times.are_moments(left, right):
        return times.span(out, left, right)
    if symbol == "+" and all(is_string(v.type) or isinstance(v.type, FormattedType) for v in (left, right)):
        return strings.added(out, left, right)
    if symbol == "+" and kinds == {TupleType} and not any(getattr(v.type, "names", 0) for v in (left, right)):
        return containers.make_tuple([*containers.unpacked(out, left), *containers.unpacked(out, right)])
    if ListType in kinds and ArrayType not in kinds:
        if any(isinstance(each.type, NumberType) and each.type.machine != "int" for each in (left, right)):
            raise Refusal("arithmetic on a list", "use a numpy array")
        return container_methods.list_operation(out, symbol, left, right)
    if symbol == "**" and right.constant == 0.5 and getattr(left.type, "dtype", None) is np.float64:
        return arrays.elementwise(out, ufuncs.UFUNCS["sqrt"], left)  # As numpy does, which shows at -inf.
    return of_numbers(out, partial(scalars.arithmetic, symbol), left, right)


def _attribute(out: FunctionWriter, owner: Typed, name: str) -> Typed:
    kind = usable(owner.type)
    if kind == functions.UNBORN.type and (field := functions.unborn_field(out, name)) in out.variables:
        return variables.own(out, field)
    maker = getattr(out.program.parent(out.node), "name", "") if kind == functions.UNBORN.type else ""
    constant = objects.class_constant(out.program, maker := getattr(kind, "maker", maker), name)
    if constant and name not in getattr(kind, "names", ()):
        out.assembly.guards[f"lib.expect(repr({maker}.{name}) == repr({ast.unparse(constant)}))"] = None
        return out.value(constant)
    if method := calls.user_method(out, owner, name):
        if calls.is_marked(method, "property"):
            return functions.call(out, Typed("", FunctionType(method)), [owner], {})
        if isinstance(kind, OutsideType):
            return Typed(
                "", FunctionType(method, receiver=None if calls.is_marked(method, "staticmethod") else kind)
            )
        if isinstance(kind, TupleType) and not method.decorator_list:
            return functions.bound_method(method, owner)
    match kind:
        case ArrayType() if name in ("real", "imag"):
            if owner.code:
                out.assembly.read_only |= out.site()  # numpy gives a view.
            return arrays.elementwise(out, partial(ufuncs.part, name), owner)
        case ArrayType() if name in ("shape", "size", "ndim", "T", "dtype"):
            array = arrays.elements(out, owner)
            size = (
                creating.size_value(array.sizes[0])
                if len(array.sizes) == 1
                else Typed(f"({' * '.join(array.sizes)})", LENGTH)
            )
            found = {
                "shape": creating.shape_value(array),
                "size": size,
                "ndim": scalars.literal(len(array.sizes)),
            }
            return {**found, "T": arrays.transposed(array), "dtype": creating.dtype_value(kind.dtype)}[name]
        case _ if is_label(kind) and name == "name":
            return strings.worked_out(out, owner, "text.name", LABEL)
        case NumberType() if name in ("real", "imag"):
            return ufuncs.part(name, owner)
        case TupleType(names=names, maker=maker) if name in names and maker not in ("dict", records.SERIES):
            part = containers.unpacked(out, owner)[names.index(name)]
            is_held = isinstance(kind.items[names.index(name)], CellType) and arrays.is_array(part)
            return Typed(out.once(part.code, "part"), part.type) if is_held else part
        case OutsideType(seen=seen) if seen[0][0] in ("DataFrame", "Series") and name == "shape":
            others = Typed("", UnusableType(Refusal("the number of a frame's columns", "count them before")))
            return containers.make_tuple(
                [records.table_length(out, kind), *[others] * (seen[0][0] != "Series")]
            )
        case OutsideType(seen=seen) if seen[0][0] == "Series" and name == "values":
            return records.series_array(out, kind)
        case OutsideType(seen=seen) if seen[0][0] == "object" or (
            seen[0][0] == "DataFrame" and not _is_pandas_own("DataFrame", name)
        ):
            return records.outside_field(out, kind, name)
        case RowType(seen=seen, method=way) if (
            seen[0][0] != "dict"
            and way != "to_dict"
            and not (way in ("iterrows", "iloc") and _is_pandas_own("Series", name))
        ):
            return records.row_field(out, owner, name)
    raise Refusal(f"the attribute `{name}` of {in_words(kind)}", "read it into a variable before the loop")


def _is_pandas_own(kind: str, name: str) -> bool:
    """Such an attribute hides the column of that name."""
    import pandas

    return hasattr(getattr(pandas, kind), name)


def field_name(owner: Typed, index: ast.expr) -> str | None:
    """The field that `owner[index]` means, if it is a record's."""
    if not (isinstance(index, ast.Constant) and isinstance(index.value, str)):
        return None
    match owner.type:
        case OutsideType(seen=seen) if seen[0][0] == "DataFrame" or (
            seen[0][0] == "dict" and records.part_seen(seen, index.value)
        ):
            return index.value
        case TupleType(names=names, maker="dict") if index.value in names:
            return index.value
        case RowType(seen=seen, method=way) if seen[0][0] == "dict" or way in ("iterrows", "iloc", "to_dict"):
            return index.value
    return None


def item(out: FunctionWriter, owner: Typed, index: ast.expr) -> Typed:
    kind = usable(owner.type)
    if isinstance(kind, ArrayType):
        return indexing.subscript(out, owner, index)
    if isinstance(kind, TupleType):
        return _tuple_item(out, owner, kind, index)
    if is_string(kind):
        return strings.item(out, owner, index)
    if isinstance(kind, OutsideType) and kind.seen[0][0] == "Series":
        return frames.item(out, owner, "loc", index)
    if loose_records.is_dictionary(owner):
        is_there, found = loose_records.entry(out, owner, index)
        if is_there == "False":
            raise Refusal(f"the entry {ast.unparse(index)}, which no record had,", "give it to all")
        if is_there != "True":
            out.require(is_there)
        return found
    if (name := field_name(owner, index)) is not None:
        return (
            records.outside_field(out, kind, name)
            if isinstance(kind, OutsideType)
            else records.row_field(out, owner, name)
        )
    if isinstance(kind, OutsideType) and kind.seen[0][0] == "DataFrame":
        return frames.selection(out, kind, index)
    as_table(out, owner)
    if isinstance(kind, DictType) and kind.maker != "set":
        return containers.lookup(out, owner, out.value(index))
    if isinstance(kind, ListType) and isinstance(index, ast.Slice):
        part = indexing.cut(out, index)
        if part.step and not part.step.constant:
            raise Refusal("a slice with such a step", "use a constant step")
        return containers.part_of(out, owner, part.code)
    if isinstance(kind, ListType):
        return Typed(containers.position(owner, out.value(index)), containers.item_type(out, kind))
    raise Refusal(f"this index into {in_words(kind)}", "use arrays, lists or dictionaries")


def _tuple_item(out: FunctionWriter, owner: Typed, kind: TupleType, index: ast.expr) -> Typed:
    parts = containers.unpacked(out, owner)
    if kind.maker == "dict":
        if not (isinstance(index, ast.Constant) and index.value in kind.names):
            as_table(out, owner)
        return parts[kind.names.index(ast.literal_eval(index))]
    if isinstance(index, ast.Slice) and not kind.names:
        given = list(vars(indexing.cut(out, index)).values())
        bounds = [each and each.constant for each in given]
        if bounds.count(None) == given.count(None) and bounds[2] != 0:
            return containers.make_tuple(parts[slice(*bounds)])
    place = out.value(index)
    if place.constant in range(-len(parts), len(parts)) and not kind.names:
        return parts[place.constant]
    return (
        item(out, containers.make_list(out, parts), index) if not kind.names else _attribute(out, owner, "[]")
    )
