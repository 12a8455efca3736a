"""The hunt's budgets. Each is held by the best round in process CPU time, as machines are noisy."""

import time
import tracemalloc

import msgspec
import pytest

from relica._core.delta import DeltaEncoder
from relica.games.hunt import restore_hunt, sample_hunt

SEED = 99
LOAD_TICKS = 50_000
BLOCK_TICKS = 20
ENGINES = ("reference", "compiled")
COMPILED_BUDGET_US = {"quiet": 2, "busy": 50}
REFERENCE_BUDGET_US = {"quiet": 5, "busy": 50}
LEAST_SPEED_UP = 25  # And so 50 times the reference on dicts, which test_building.py holds.
LEAST_SKIPPED = 0.91
ROOM_BUDGET_BYTES = 2_000
WATCHER_BUDGET_BYTES = 300
CROWD_BUDGET_US = 5

pytestmark = pytest.mark.benchmark(timer=time.process_time, disable_gc=True)


def best_us(benchmark, play, prepare, rounds):
    benchmark.pedantic(play, setup=lambda: ((prepare(),), {}), rounds=rounds)
    return benchmark.stats.stats.min * 1e6


def poised(engine, quiet_ticks):
    """300 rooms from along one fight, with between these numbers of quiet ticks ahead."""
    hunt, snapshots = sample_hunt(SEED), []
    while len(snapshots) < 300:
        hunt.step()
        if hunt.quiet_ticks() in quiet_ticks:
            snapshots.append(hunt.snapshot_json())
    return lambda: [restore_hunt(snapshot, engine) for snapshot in snapshots]


def play_unwatched(hunt):
    return sum(len(hunt.advance_unwatched(BLOCK_TICKS)) for _ in range(LOAD_TICKS // BLOCK_TICKS))


def step_quietly(hunts):
    for hunt in hunts:
        for _ in range(10):
            assert not hunt.step()


def step_busily(hunts):
    for hunt in hunts:
        assert hunt.step()


TICKS = {"quiet": (step_quietly, range(10, 11), 3_000), "busy": (step_busily, range(1), 300)}


@pytest.mark.parametrize("kind", TICKS)
def test_compiled_tick(benchmark, report, kind):
    play, ahead, ticks = TICKS[kind]
    benchmark.group = f"hunt: {ticks:,} {kind} ticks"
    cost = best_us(benchmark, play, poised("compiled", ahead), rounds=8) / ticks
    report(f"{kind} tick, compiled: {cost:.3f} µs")
    assert cost <= COMPILED_BUDGET_US[kind]


@pytest.mark.parametrize("kind", TICKS)
def test_reference_tick(benchmark, report, kind):
    play, ahead, ticks = TICKS[kind]
    benchmark.group = f"hunt: {ticks:,} {kind} ticks"
    cost = best_us(benchmark, play, poised("reference", ahead), rounds=8) / ticks
    report(f"{kind} tick, reference: {cost:.2f} µs")
    assert cost <= REFERENCE_BUDGET_US[kind]


@pytest.mark.parametrize("engine", ENGINES)
def test_whole_hunt_unwatched(benchmark, report, engine):
    benchmark.group = "hunt: a whole load, unwatched"
    cost = best_us(benchmark, play_unwatched, lambda: sample_hunt(SEED, engine), rounds=5)
    report(f"whole hunt, {engine}: {cost / 1000:.2f} ms, {cost / 2_500:.2f} µs per room-second")
    assert play_unwatched(sample_hunt(SEED, engine)) > 400


def test_compiled_outruns_the_reference(report):
    seconds = {engine: [] for engine in ENGINES}
    for engine in ENGINES * 5:
        hunt, start = sample_hunt(SEED, engine), time.process_time()
        play_unwatched(hunt)
        seconds[engine].append(time.process_time() - start)
    ratio = min(seconds["reference"]) / min(seconds["compiled"])
    report(f"whole hunt, compiled against reference: {ratio:.0f} times as fast")
    assert ratio >= LEAST_SPEED_UP


def test_share_of_ticks_skipped(report):
    hunt, busy = sample_hunt(SEED), 0
    while hunt.tick < LOAD_TICKS:
        hunt.advance(hunt.quiet_ticks() + 1)
        busy += 1
    report(f"ticks skipped with four heroes: {1 - busy / hunt.tick:.1%}")
    assert 1 - busy / hunt.tick >= LEAST_SKIPPED


@pytest.mark.parametrize("action", ["snapshot_json", "view", "restore"])
def test_compiled_room(benchmark, report, action):
    benchmark.group = "hunt: 200 saves, views or restores"
    hunt = sample_hunt(SEED)
    hunt.advance(5_000)
    saved = hunt.snapshot_json()
    act = {"snapshot_json": hunt.snapshot_json, "view": hunt.view}.get(
        action, lambda: restore_hunt(saved)
    )

    def repeat(times):
        for _ in times:
            act()

    report(f"{action}: {best_us(benchmark, repeat, lambda: range(200), rounds=8) / 200:.1f} µs")
    assert restore_hunt(saved).view() == hunt.view()


def test_memory_of_a_compiled_room(report):
    saved = sample_hunt(SEED).snapshot_json()
    tracemalloc.start()
    rooms = [restore_hunt(saved) for _ in range(500)]
    size = tracemalloc.get_traced_memory()[0] / len(rooms)
    tracemalloc.stop()
    report(f"a compiled room: {size:,.0f} bytes; its snapshot: {len(saved):,} bytes")
    assert size <= ROOM_BUDGET_BYTES


def test_100_000_rooms_that_fit_no_cache(report):
    """Each plays 30 blocks and is saved once, as a server would have it, less the database."""
    hunt, states = sample_hunt(SEED), []
    for _ in range(100):
        hunt.advance(37)
        states.append(hunt.snapshot())
    rooms = [type(hunt)(states[number % 100], hunt.catalog) for number in range(100_000)]
    start = time.process_time()
    for second in range(30):
        for room in rooms:
            room.advance_unwatched(BLOCK_TICKS)
        for room in rooms[second::30]:
            room.snapshot_json()
    cost = (time.process_time() - start) * 1e6 / 30 / len(rooms)
    report(f"100,000 rooms, played and turned to JSON: {cost:.2f} µs per room-second")
    assert cost <= CROWD_BUDGET_US


def test_bytes_for_a_watcher(report):
    hunt, encoder, sent = sample_hunt(SEED), DeltaEncoder(), 0

    def size(kind, payload):
        websocket_header, frame_code = 2, 1
        parts = (msgspec.msgpack.encode(part) for part in (kind, payload))
        return websocket_header + frame_code + sum(map(len, parts))

    while hunt.tick < LOAD_TICKS:
        if events := hunt.advance(2):
            sent += size("events", events)
            rows, removed = encoder.encode(hunt.view())
            sent += size("frame", [hunt.tick, False, rows, removed]) if rows else 0
        if hunt.tick % 200 == 0:
            sent += size("frame", [hunt.tick, True, encoder.keyframe(), []])
    report(f"events, frames and keyframes: {sent / 2_500:.0f} bytes a second")
    assert sent / 2_500 <= WATCHER_BUDGET_BYTES
