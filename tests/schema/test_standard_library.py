"""Functions written in C can change a list or dict without calling its methods."""

import bisect
import collections
import heapq
import operator
import pickle
import subprocess
import sys
from random import Random

import pytest

from relica.schema import Schema, uint8
from relica.schema.encoder import StateEncoder
from tests.schema.stage import Stage

HEAP = [1, 3, 2, 7, 4]


class Job(Schema):
    due: uint8

    def __lt__(self, other):
        return self.due < other.due


class Board(Schema):
    rolls: list[uint8]
    jobs: list[Job]
    counts: dict[str, uint8]


LIST_CHANGES = {
    "heappush": lambda items, make: heapq.heappush(items, make(0)),
    "heappop": lambda items, make: heapq.heappop(items),
    "heapreplace": lambda items, make: heapq.heapreplace(items, make(9)),
    "heappushpop": lambda items, make: heapq.heappushpop(items, make(9)),
    "heapify": lambda items, make: (items.reverse(), heapq.heapify(items)),
    "insort_left": lambda items, make: bisect.insort_left(items, make(2)),
    "insort": lambda items, make: bisect.insort(items, make(2)),
    "shuffle": lambda items, make: Random(1).shuffle(items),
    "iadd": lambda items, make: operator.iadd(items, [make(5)]),
    "iconcat": lambda items, make: operator.iconcat(items, [make(5)]),
    "imul": lambda items, make: operator.imul(items, 2),
    "setitem": lambda items, make: operator.setitem(items, -1, make(5)),
    "delitem": lambda items, make: operator.delitem(items, -2),
}


@pytest.mark.parametrize("name", LIST_CHANGES)
def test_clients_hear_what_a_function_does_to_a_list(decoders, name):
    change, plain = LIST_CHANGES[name], list(HEAP)
    board = Board(rolls=HEAP, jobs=[Job(due=due) for due in HEAP])
    stage, wakes = Stage(board), []
    stage.join()
    stage.encoder.on_change = lambda: wakes.append(name)

    assert change(board.rolls, int) == change(plain, int)
    assert wakes == [name]
    change(board.jobs, lambda due: Job(due=due))
    stage.patch()

    assert board.rolls == [job.due for job in board.jobs] == plain != HEAP
    stage.verify(decoders)


@pytest.mark.parametrize(
    "change",
    [
        lambda counts: operator.ior(counts, {"b": 2}),
        lambda counts: operator.setitem(counts, "b", 2),
        lambda counts: operator.delitem(counts, "a"),
        lambda counts: collections._count_elements(counts, "aab"),
    ],
)
def test_clients_hear_what_a_function_does_to_a_dict(decoders, change):
    board = Board(counts={"a": 1})
    stage = Stage(board)
    stage.join()

    change(board.counts)

    assert stage.patch()
    stage.verify(decoders)


@pytest.mark.parametrize("put", [heapq.heappush, heapq.heapreplace, heapq.heappushpop])
def test_heapq_cannot_put_in_a_bad_item(put):
    board = Board(rolls=HEAP)

    with pytest.raises(ValueError, match=r"an item of Board\.rolls must be from 0 to 255"):
        put(board.rolls, 300)
    assert board.rolls == HEAP


def test_a_push_whose_comparison_fails_is_sent_as_far_as_it_got(monkeypatch):
    board = Board(jobs=[Job()])
    encoder = StateEncoder(board)
    encoder.full_state()
    monkeypatch.delattr(Job, "__lt__")

    with pytest.raises(TypeError, match="not supported"):
        heapq.heappush(board.jobs, Job())
    assert len(board.jobs) == 2 and encoder.patches([None])


def test_heapq_is_as_it_was_for_everyone_else():
    assert pickle.loads(pickle.dumps(heapq.heappush)) is heapq.heappush
    assert repr(heapq.heappop) == "<built-in function heappop>"
    with pytest.raises(TypeError, match="heappop"):
        heapq.heappop()
    with pytest.raises(IndexError):
        heapq.heappop([])


IMPORTED_FIRST = """
from _heapq import heappush

def push(heap, item):
    heappush(heap, item)

for number in range(1000):  # Until the interpreter has specialised the call.
    push([], number)

from relica.schema import Schema
from relica.schema.encoder import StateEncoder

class Board(Schema):
    names: list[str]

encoder = StateEncoder(Board())
encoder.full_state()
push(encoder.root.names, "heard")
assert b"heard" in encoder.patches([None])[None]
"""


def test_heapq_is_heard_even_if_it_was_in_use_before_relica_was_imported():
    subprocess.run([sys.executable, "-c", IMPORTED_FIRST], check=True)
