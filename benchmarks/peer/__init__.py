"""Relica beside Colyseus, under the same bots.

`python -m benchmarks.peer` needs Node.js 20 or later, and installs the Colyseus that
`tests/sdk/package.json` pins. Each trial has a fresh server process. `--only` picks among:

- `rooms`: empty rooms that count 20 ticks a second, with a timer each and with one shared timer.
- `messages`: watchers, alone and 50 to a room, who get an 89-byte broadcast ten times a second.
- `joins`: calls of `joinOrCreate`, each up to its seat, among 100 and among `--rooms` open rooms.

What keeps it fair:

- Colyseus rooms have no state and no patch timer, and the run fails if they have a timer to spare.
- Compression is off on both sides, and both ping every 3 s.
- CPU is divided by the ticks that ran and the messages that arrived, so falling behind gains
  nothing. Joins a second is the one figure in wall time, and the bots share the machine.
- A tick touches a small object of its own, since V8 reaches the fields of a `Room` more slowly.
- Four times as many joins go first, untimed, to warm Node's compiler. `NODE_ENV` is `production`,
  and no join passes through Express.
- Hunts run on SQLite, so their saving and paying are in the measured process.

Colyseus runs with `@colyseus/ws-transport` and its in-memory driver, not uWebSockets or Redis.

`python -m benchmarks.schema_peer` compares state patches with `@colyseus/schema`. The sides take
turns on one core for 25 short rounds, and each figure is the median.

`make bench` runs small forms of both, `benchmarks/test_peer.py` and `test_schema_peer.py`, which
fail if Relica is the dearer by the median of neighbouring rounds. They leave out the shared timer,
and a hunt's messages and joins.
"""
