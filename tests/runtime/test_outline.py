"""Outlines of real functions, laid out anew or mutated by a seed."""

import ast
import dis
import random
from pathlib import Path

import pytest

import relica
from relica.runtime.inspection.bytecode import JUMPS, nested, operations
from relica.runtime.inspection.outline import outline
from relica.runtime.inspection.uses import uses

FILES = sorted(Path(relica.__file__).parent.rglob("*.py"))
SCOPES = ast.Module, ast.ClassDef
SWAPS = {ast.Add: ast.Sub, ast.Lt: ast.LtE, ast.Eq: ast.NotEq, ast.And: ast.Or, ast.Or: ast.And}

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")  # Of mutants.


def some_functions(dice):
    trees = [ast.parse(file.read_text()) for file in dice.sample(FILES, 4)]
    bodies = [node.body for tree in trees for node in (tree, *tree.body) if type(node) in SCOPES]
    kinds = ast.FunctionDef | ast.AsyncFunctionDef
    return [node for body in bodies for node in body if isinstance(node, kinds)]


def code_of(function):
    module = compile(ast.Module([function], []), "game.py", "exec")
    return next(code for code in nested(module) if code.co_name == function.name)


def lay_out(node, dice, line=1):
    """Breaks lines at random, as a formatter might, and returns the last."""
    if hasattr(node, "lineno"):
        line += isinstance(node, ast.stmt) or dice.random() < 0.4
        node.lineno, node.col_offset, node.end_col_offset = line, 0, 99
    for child in ast.iter_child_nodes(node):
        line = lay_out(child, dice, line)
    node.end_lineno = line
    return line


@pytest.mark.parametrize("seed", range(8))
def test_layout_and_docstrings_leave_no_mark(seed):
    dice = random.Random(seed)
    for function in some_functions(dice):
        before = outline(code_of(function))
        if ast.get_docstring(function) is None:
            function.body.insert(0, ast.parse("'A docstring.'").body[0])
        lay_out(function, dice)
        assert outline(code_of(function)) == before, ast.unparse(function)


@pytest.mark.parametrize("seed", range(8))
def test_every_mutation_leaves_one(seed):
    dice, tried = random.Random(seed), 0
    for function in some_functions(dice):
        statements = [each for each in function.body if not isinstance(each, ast.AnnAssign)]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        conditions = [node.test for node in nodes if isinstance(node, ast.While)]
        dice.shuffle(nodes)
        for node in nodes[:12]:
            before, text = code_of(function), ast.unparse(function)
            match node:
                case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
                    node.op = SWAPS[type(op)]()
                case ast.Compare(ops=[op]) if type(op) in SWAPS:
                    node.ops = [SWAPS[type(op)]()]
                case ast.Constant(value=int()) if node not in conditions:  # `while 2` is the same.
                    node.value += 1
                case ast.Attribute():
                    node.attr += "s"
                case ast.If(orelse=[_, *_]):
                    node.body, node.orelse = node.orelse, node.body
            if (after := code_of(function)) != before:  # An annotation is not compiled.
                tried += 1
                assert outline(after) != outline(before), (text, ast.unparse(function))
    assert tried


@pytest.mark.parametrize("seed", range(4))
def test_operations_agree_with_dis(seed):
    for function in some_functions(random.Random(seed)):
        code = code_of(function)
        kinds = "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_DEREF", "STORE_ATTR"
        expected = [each for each in dis.get_instructions(code) if each.opname in kinds]
        steps = operations(code)

        assert [(step[0], step[1], step[3]) for step in steps if step[0] in kinds] == [
            (each.opname, each.argval, each.positions.lineno) for each in expected
        ]
        assert all(0 <= step[1] < len(steps) for step in steps if step[0] in JUMPS)
        named = {each.argval for each in expected if each.opname == "LOAD_GLOBAL"}
        assert named <= {use.root for use in uses(code)}
