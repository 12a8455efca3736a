"""What `relica check` reads in a game's code, since a run may not come to it or may not show it.

It guards against mistakes, and may guess. It is no sandbox for hostile code.
"""

import linecache
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

from relica.runtime.inspection import bans
from relica.runtime.inspection.bytecode import nested
from relica.runtime.inspection.expressions import Expressions
from relica.runtime.inspection.mentions import Mention, Mentions, is_generated
from relica.runtime.inspection.names import is_a
from relica.runtime.inspection.origins import module_code
from relica.runtime.inspection.reachable import ReachableCode
from relica.runtime.inspection.uses import ITEM, Constant, immediate_uses, uses
from relica.runtime.inspection.writes import Write, Writes
from relica.runtime.place import Place
from relica.sim import Simulation

_Problem = tuple[Place, str, str]
"""Where, what, and the advice."""


class Hazard(NamedTuple):
    """A line that could play out differently in another process or on another machine."""

    place: Place
    problem: str


def find_hazards(game: type[Simulation]) -> list[Hazard]:
    """Covers the class and all that it reaches, not the rest of its file."""
    reach = ReachableCode(game, every_member=True)
    writes = list(_shared_writes(reach))
    mentions = Mentions(reach)
    made = list(mentions.at_import())
    imports = [each for each in made if each.use.scope == "import"]
    # A default argument shares its statement with annotations, which are no rules.
    calls = [m for m in made if m.use.arguments is not None or not callable(m.slot.holder)]
    named = [*mentions.in_code(), *(each for each in calls if each.use.scope != "import")]
    problems = [*writes, *_banned(named), *_attributes(mentions), *_expressions(reach, made)]
    # An import or a table is blamed only where no line that uses it has been.
    told = {advice for _, _, advice in problems}
    problems += [each for each in (*_banned(imports), *_in_tables(mentions)) if each[2] not in told]
    once = {(place, advice): what for place, what, advice in reversed(problems)}
    return sorted(
        Hazard(place, f"{what.removeprefix('builtins.')} {advice}")
        for (place, advice), what in once.items()
    )


def _banned(mentions: list[Mention]) -> Iterator[_Problem]:
    for place, name, use, _, _ in mentions:
        is_import = use.aliased or (use.scope == "import" and not use.steps)
        if name and (
            advice := (bans.advice_for_import if is_import else bans.advice_for_use)(name)
        ):
            yield place, name, advice


def _in_tables(mentions: Mentions) -> Iterator[_Problem]:
    for name, slot in mentions.in_tables():
        is_machinery = name.startswith(("types.", "reprlib."))  # Of an enum or a dataclass.
        if not is_machinery and (advice := bans.advice_for_use(name)):
            yield mentions.first_use(slot.name), name, advice


def _attributes(mentions: Mentions) -> Iterator[_Problem]:
    for use, function in mentions.uses:
        looked_up = use.arguments[1:2] if use.root == "getattr" and use.arguments else ()
        for name in (*use.steps, *(each.value for each in looked_up if type(each) is Constant)):
            if advice := bans.ATTRIBUTE_ADVICE.get(name):
                yield Place(function.__code__.co_filename, use.line), name, advice


def _expressions(reach: ReachableCode, made: list[Mention]) -> Iterator[_Problem]:
    lines = {mention.place for mention in made}
    modules = {
        slot.holder.get("__file__"): slot.holder
        for _, slot in reach.found
        if slot and type(slot.holder) is dict
    }
    for function in reach.functions:
        file = function.__code__.co_filename
        modules[file] = function.__globals__
        for code in nested(function.__code__):
            lines.update(Place(file, line) for _, _, line in code.co_lines() if line)
        linecache.checkcache(file)
        if not linecache.getlines(file, function.__globals__) and not is_generated(function):
            yield (
                Place(file, function.__code__.co_firstlineno),
                function.__qualname__,
                bans.NO_SOURCE,
            )
    yield from Expressions({file: modules.get(file, {}) for file, _ in lines}).problems(lines)


def _shared_writes(reach: ReachableCode) -> Iterator[_Problem]:
    """Also has `reach` follow what fills the game's tables at import."""
    playing = set(reach.functions)
    modules = {id(each.__globals__): each.__globals__ for each in playing if not is_generated(each)}
    beside = [each for names in modules.values() for each in _functions_in(names)]
    read = {(id(value), None) for value, _ in reach.found} | {s.key for _, s in reach.found if s}
    on_self = {
        use.steps[0]
        for function in playing
        for use in uses(function.__code__)
        if use.root == "self" and use.assigned and len(use.steps) == 1
    }
    at_import = _only_called_at_import(list(modules.values()), [*playing, *beside])
    fillers = []
    for write in Writes(reach, [each for each in beside if each not in playing]).found:
        function, use = write.function, write.use
        if function not in playing and (id(write.owner), write.name) not in read:
            continue
        if function.__qualname__.partition(".")[0] in at_import:
            fillers.append(function)
        elif not (use.root == "self" and use.steps and use.steps[0] in on_self - {"catalog"}):
            place = Place(function.__code__.co_filename, use.line)
            yield place, f"{_spelled(write)}, written here,", bans.SHARED
    reach.follow(fillers)


def _functions_in(module: dict[str, Any]) -> Iterator[FunctionType]:
    """Those that a module defines, with the methods of its classes."""
    for value in list(module.values()):
        for member in list(vars(value).values()) if is_a(value, type) else [value]:
            function = member.__func__ if is_a(member, classmethod | staticmethod) else member
            if type(function) is FunctionType and function.__globals__ is module:
                yield function


def _only_called_at_import(
    modules: list[dict[str, Any]], functions: list[FunctionType]
) -> set[str]:
    """The names of such functions, as of a decorator that fills a table."""
    tops = [code for code in map(module_code, modules) if code]
    calls = [use for code in tops for use in immediate_uses(code) if use.arguments is not None]
    later = {name for each in functions for code in nested(each.__code__) for name in code.co_names}
    return {(use.root, *use.steps)[-1] for use in calls} - later


def _spelled(write: Write) -> str:
    use = write.use
    steps = use.steps[:-1] if use.arguments is not None else use.steps
    return use.root + "".join("[...]" if step == ITEM else f".{step}" for step in steps)
