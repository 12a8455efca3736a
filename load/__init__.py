"""Headless players that load a real server, and the meters that say what it cost.

## Method

Bots speak the 0.18 SDK's protocol over loopback. They act on a timetable however slowly they are
answered, so a slow server cannot slow its own load. The run's own server ignores your `RELICA_*`
variables. It has the default settings, but no limits on sockets, rooms, joins, sign-ups and logins.

With `--url`, raise those limits yourself, and give the server and the bots the same
`RELICA_METRICS_TOKEN`. The figures then cover all that the server does, the window is `--seconds`
as given, nothing is read from the database, and the bots' accounts remain.

A sleeping room does all the work of a cycle in one wake, so part of a cycle could count work put
off as work saved. `walk-away` and `restart` therefore wait until no room is late, measure whole
cycles (half an hour by default), and then audit 1,000 rooms. For a profile,
`--set sleep_seconds=30 --set speed=60` keeps each wake as large as a real one; divide the figures
per room-second by the speed. The log's figure then flatters, since PostgreSQL writes a whole page
at its first change after a checkpoint, and a short window has no checkpoint.

## Rooms and databases

`--fill protocol` signs players up as clients do, so every hero is at level 1. `--fill seed` writes
sleeping hunts straight into the database: copies of up to 2,000 parties that span the levels and
zones, with due times spread over a cycle. The audit takes their first XP and gear on trust. Each
holds about 25 items, so expect a server that has run for months to write more log. Seeding 100,000
takes about 100 s on two cores, and 2 GB of disk besides PostgreSQL's log.

A database must be empty, or left by an earlier run with the same `sleep_seconds` and no more rooms.
Its rooms are moved to the present, so there is nothing to catch up. Seed again after a change to
the hunt's rules, or the server begins by waking every room.

`--db postgresql` needs `initdb`. It keeps `fsync` and `synchronous_commit` on, with
`shared_buffers=2GB` and `max_wal_size=8GB`.

## Figures

CPU is processor time, user and system. CPU and memory cover the server's whole process tree, and
pages that workers share count once for each. A name with `p50` also has a `p99` and a `max`.

- `cpu_percent`, `cpu_us_per_room_second`: the server's CPU, with SQLite's, as a share of one core,
  and divided by rooms and seconds. Fixed costs dominate when rooms are few.
- `db_cpu_percent`, `db_cpu_us_per_room_second`: all of PostgreSQL's, if it is on this machine.
  A name that begins with `total_`, such as `total_cpu_percent`, is of both together.
- `rss_mb`, `rss_kb_per_room`: resident memory at the end of the window.
- `lag_p50_ms`, `stall_p50_ms`, `commit_p50_ms`: how late rooms play, how late a timer runs, and
  how long a transaction takes. Each is the upper edge of a bucket in the server's histogram: `null`
  if nothing was observed, and the largest float if it is past the last edge.
- `room_commits_per_second`, `checkpoints_per_second`: rooms written. The two are equal.
- `room_wakes_per_second`: rooms brought into memory.
- `backlog_max_rooms`: the most rooms with an overdue commit, sampled every 2 to 10 s.
- `wal_mb_per_second`, `wal_bytes_per_room_second`: PostgreSQL's write-ahead log.
- `rooms_playing`: rooms that are asleep until a due time, or awake and recently saved.
  `rooms_by_worker` is how many each worker held at the end.
- `overdue_start_rooms`, `overdue_start_seconds`, and the same with `end`: sleeping rooms past their
  due time, and by how much the latest is. Rooms wait 1.5 s on purpose, to be woken together.
- `ticks_paid`, `ticks_owed`: how far all the rooms' commits moved, and how far the clock did.
- `rooms_paid`, `gold_paid`: what the ledger gained, among `rooms_sampled` rooms (5,000 at most).
- `messages_per_second`, `cpu_us_per_message`: messages that reached bots, and all CPU over them.
- `bytes_per_watcher_second`: with WebSocket framing, keyframes and heartbeats, but no TCP headers.
- `event_delay_p50_ms`: how much later events reach a bot than its quickest did.
- `ping_`, `action_`, `trade_`, `refusal_`, `read_`, `join_`, `round_`, `reconnect_p50_ms`: what a
  bot waited. A read is a hero's route, a join runs from matchmaking to the first keyframe, a round
  is one turn of `churn`, and a reconnection counts from the drop.
- `actions_per_second`, `cpu_us_per_action`: commands applied, and all CPU over them, the watchers'
  included. Refused ones count only in `actions_refused`.
- `trades_per_second`, `total_cpu_us_per_trade`, `total_cpu_us_per_barter`: likewise.
  `total_cpu_us_per_plain_transfer` is for two updates in a transaction, with no socket or history.
- `joins_per_second`, `cpu_us_per_join`: the rate, and the CPU above that of the rooms alone.
- `listening_`, `waiting_client_`, `all_playing_seconds`: from starting the new server until it
  listens, every waiting player has a keyframe, and no room is late. `awake_` and
  `sleeping_client_seconds` split those players by how their rooms were at the kill.
- `bot_cpu_percent`, `bot_stall_p50_ms`: the bots' own CPU and lateness.

## When a run fails

The figures are still printed, with `problems` filled in, if:

- fewer rooms than `--rooms` were playing and being saved, or any was paused;
- a room was overdue by more than three times `reward_seconds`, at either end of the window;
- over whole sleep cycles, too few rooms paid a reward, or under 98% of the ticks owed were paid.
  A small or short run is allowed three rooms' wakes and one `reward_seconds` more;
- a bot lost its socket, missed an event, heard one twice, or got a frame out of order;
- a watcher's view differs from a newcomer's. Up to 500 are checked, as `watchers_verified` says;
- the bots could not keep up, or the audit failed.

`make bench` holds four ratios within one run: a sleeping hunt's CPU and log against an awake one's,
a restart at 20 and at 1,000 rooms, a command against a ping, and a trade against plain SQL.
"""
