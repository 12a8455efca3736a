"""Relica's own tables. A released step never changes: append another.

A table after the first step's is named `relica_…`, or a game might already have one of its name.
"""

_SPELLINGS = {
    "sqlite": {
        "id": "TEXT",
        "bytes": "BLOB",
        "hot": "WITHOUT ROWID",
        "hot_and_wide": "",
        "keyed": "WITHOUT ROWID",
        "layout": "",
        "exact": "",
        "account_name": "lower(name)",
        "player_name": """(CASE WHEN json_valid(profile)
            THEN lower(substr(json_extract(profile, '$.name'), 1, 100)) END)""",
        # A column with no type keeps what it is given: an integer, or past 64 bits its digits.
        "exact_amounts": """
            CREATE TABLE relica_ledger (
                source TEXT NOT NULL,
                player_id TEXT NOT NULL,
                name TEXT NOT NULL,
                amount NOT NULL,
                opening NOT NULL DEFAULT 0,
                PRIMARY KEY (source, player_id, name)
            ) WITHOUT ROWID;
            INSERT INTO relica_ledger SELECT * FROM ledger;
            DROP TABLE ledger;
            ALTER TABLE relica_ledger RENAME TO ledger;
            CREATE INDEX ledger_by_player ON ledger (player_id);""",
    },
    # Free space in each page lets a row be rewritten without touching its indexes.
    "postgresql": {
        "id": 'TEXT COLLATE "C"',
        "bytes": "BYTEA",
        "hot": "WITH (fillfactor = 70)",
        "hot_and_wide": "WITH (fillfactor = 60)",
        "keyed": "",
        "exact": "NUMERIC",
        "account_name": '(lower(name) COLLATE "C")',
        # PostgreSQL cannot read JSON that spells the character 0.
        "player_name": r"""(lower(left(
            replace(profile, E'\\u0000', E'\\u0020')::json ->> 'name', 100)) COLLATE "C")""",
        # Neighbours are woken together, so a page needs space for a second copy of all its rows.
        # The next wake clears the old copies away, so a vacuum would only write each page again.
        # A save is packed already, and one that fits a page is cheapest there.
        "layout": """
            ALTER TABLE ledger SET (fillfactor = 45,
                autovacuum_vacuum_scale_factor = 1.25, autovacuum_analyze_scale_factor = 1.25);
            ALTER TABLE relica_saves SET (fillfactor = 45, toast_tuple_target = 8160,
                autovacuum_vacuum_scale_factor = 1.25, autovacuum_analyze_scale_factor = 1.25,
                toast.autovacuum_vacuum_scale_factor = 0.2);
            ALTER TABLE relica_saves ALTER COLUMN state SET STORAGE EXTERNAL;""",
        "exact_amounts": """
            ALTER TABLE ledger DROP CONSTRAINT amount_under_2_to_the_60,
                ALTER COLUMN amount TYPE NUMERIC, ALTER COLUMN opening TYPE NUMERIC;""",
    },
}

_FIRST = """
CREATE TABLE settings (name {id} PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE accounts (
    id {id} PRIMARY KEY,
    email {id} UNIQUE,
    password_hash TEXT,
    name TEXT,
    created_ms BIGINT NOT NULL
);

CREATE TABLE catalogs (hash {id} PRIMARY KEY, data {bytes} NOT NULL);

CREATE TABLE processes (
    id {id} PRIMARY KEY,
    host TEXT NOT NULL,
    pid BIGINT NOT NULL,
    address TEXT NOT NULL,
    games TEXT NOT NULL,
    rooms BIGINT NOT NULL,
    beat BIGINT NOT NULL,
    gone BIGINT NOT NULL
);

-- (tick, seq) is the watermark: every effect up to it is paid, and none above it.
-- tick_time_ms is the wall-clock time at which that tick was due.
-- crashes counts the owners that have died since the last commit.
CREATE TABLE rooms (
    id {id} PRIMARY KEY,
    game {id} NOT NULL,
    options TEXT NOT NULL,
    status {id} NOT NULL,
    owner {id} NOT NULL,
    epoch BIGINT NOT NULL,
    state_version BIGINT NOT NULL,
    commit_number BIGINT NOT NULL,
    tick BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    tick_time_ms BIGINT NOT NULL,
    crashes BIGINT NOT NULL DEFAULT 0,
    ended_ms BIGINT
) {hot};
CREATE INDEX rooms_by_owner ON rooms (status, owner, game, id);
CREATE INDEX rooms_by_end ON rooms (ended_ms) WHERE ended_ms IS NOT NULL;

CREATE TABLE checkpoints (
    room_id {id} PRIMARY KEY,
    engine_version BIGINT NOT NULL,
    catalog_hash {id} NOT NULL,
    players TEXT NOT NULL,
    state {bytes} NOT NULL
) {hot_and_wide};

CREATE TABLE journal (
    room_id {id} NOT NULL,
    commit_number BIGINT NOT NULL,
    position BIGINT NOT NULL,
    tick BIGINT NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    state {bytes},
    PRIMARY KEY (room_id, commit_number, position)
);

-- room_id is the one seat. revision rises with each trade and change of seat.
CREATE TABLE players (
    id {id} PRIMARY KEY,
    game {id} NOT NULL,
    account_id {id} NOT NULL,
    profile TEXT NOT NULL,
    revision BIGINT NOT NULL,
    room_id {id},
    created_ms BIGINT NOT NULL
);
CREATE INDEX players_by_account ON players (account_id, game);
CREATE INDEX players_by_room ON players (room_id) WHERE room_id IS NOT NULL;

-- A balance is the sum of its rows: one for each room that paid, and one (source '') for the rest.
-- opening is the part of amount whose history can no longer be replayed.
CREATE TABLE ledger (
    source {id} NOT NULL,
    player_id {id} NOT NULL,
    name {id} NOT NULL,
    amount BIGINT NOT NULL CONSTRAINT amount_under_2_to_the_60 CHECK ((abs(amount) >> 60) = 0),
    opening BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (source, player_id, name)
) {hot};
CREATE INDEX ledger_by_player ON ledger (player_id);

-- source is '' once the room is pruned. spent_in is the revision of the trade that took the item,
-- and 0 once that trade is pruned.
CREATE TABLE items (
    id {id} PRIMARY KEY,
    player_id {id} NOT NULL,
    source {id} NOT NULL,
    seq BIGINT NOT NULL,
    found_ms BIGINT NOT NULL,
    data TEXT NOT NULL,
    spent_in BIGINT
);
CREATE INDEX items_by_player ON items (player_id, found_ms, id);
CREATE INDEX items_by_source ON items (source);

CREATE TABLE trades (
    player_id {id} NOT NULL,
    revision BIGINT NOT NULL,
    key {id},
    made_ms BIGINT NOT NULL,
    balances TEXT NOT NULL,
    spent_items TEXT NOT NULL,
    PRIMARY KEY (player_id, revision)
);
CREATE UNIQUE INDEX trades_by_key ON trades (player_id, key) WHERE key IS NOT NULL;
CREATE INDEX trades_by_age ON trades (made_ms);

CREATE TABLE recordings (room_id {id} PRIMARY KEY, ended_ms BIGINT NOT NULL, data {bytes} NOT NULL);
CREATE INDEX recordings_by_end ON recordings (ended_ms);
"""

# Renaming `checkpoints` also stops any server that still runs step 1's code from taking a room.
_SLEEP_AND_PAUSE = """
-- A room is `playing` in its owner's memory, `sleeping` until due_ms, `paused` or `finished`.
-- Only a sleeping room has a due_ms (unless it is quiet for ever) or a vacancy (if a seat is free).
-- vacancy_ms is then its tick_time_ms, an index on which every commit would have to update.
-- release_number is the release that last committed it.
ALTER TABLE rooms ADD COLUMN due_ms BIGINT;
ALTER TABLE rooms ADD COLUMN lane BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rooms ADD COLUMN vacancy BIGINT;
ALTER TABLE rooms ADD COLUMN vacancy_ms BIGINT;
ALTER TABLE rooms ADD COLUMN release_number BIGINT NOT NULL DEFAULT 0;
UPDATE rooms SET status = 'sleeping', owner = '', epoch = epoch + 1, due_ms = tick_time_ms,
    lane = CASE WHEN crashes > 1 THEN 3 ELSE 1 END
    WHERE status IN ('playing', 'idle');
CREATE INDEX rooms_by_due ON rooms (lane, game, due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX rooms_by_vacancy ON rooms (vacancy, vacancy_ms) WHERE vacancy IS NOT NULL;

-- A save is the state at its room's tick. One with no fingerprint of its rules may be behind it.
-- stretch_ms is the time of the journal's last start.
ALTER TABLE checkpoints RENAME TO relica_saves;
ALTER TABLE relica_saves DROP COLUMN engine_version;
ALTER TABLE relica_saves ADD COLUMN rules TEXT NOT NULL DEFAULT '';
ALTER TABLE relica_saves ADD COLUMN stretch_ms BIGINT NOT NULL DEFAULT 0;
{layout}

-- A start other than a room's first ends a stretch of history: at ended_ms, having paid `paid`.
-- In the ledger, a room's `opening` is what all its ended stretches paid.
ALTER TABLE journal ADD COLUMN ended_ms BIGINT;
ALTER TABLE journal ADD COLUMN paid TEXT;
CREATE INDEX journal_by_end ON journal (ended_ms) WHERE ended_ms IS NOT NULL;

-- Why a room is paused, or was when it ended. Rooms with one cause share a fault's id.
CREATE TABLE relica_faults (room_id {id} PRIMARY KEY, id {id} NOT NULL, detail TEXT NOT NULL);
CREATE INDEX faults_by_id ON relica_faults (id, room_id);
INSERT INTO relica_faults
    SELECT room_id, '', min(detail) FROM journal WHERE kind = 'fault' GROUP BY room_id;
UPDATE rooms SET status = 'finished' WHERE status = 'set_aside';

-- What each game has been served with, and from when. In a review, a release wakes every room that
-- another has paused or put to sleep. It owes one when it is new, and when another's process ends.
CREATE TABLE relica_releases (
    game {id} NOT NULL,
    number BIGINT NOT NULL,
    rules TEXT NOT NULL,
    catalog_hash {id} NOT NULL,
    seats BIGINT NOT NULL,
    since_ms BIGINT NOT NULL,
    reviews_owed BIGINT NOT NULL DEFAULT 1,
    PRIMARY KEY (game, number)
);
ALTER TABLE processes ADD COLUMN releases TEXT NOT NULL DEFAULT '{{}}';

-- The room in whose commit a trade was made.
ALTER TABLE trades ADD COLUMN room_id {id};

-- An item's id begins with its room's, so the primary key does this index's work.
DROP INDEX items_by_source;
"""

# holder is the id of the process whose room has the id.
_ROOM_IDS = """
CREATE TABLE relica_room_ids (id {id} PRIMARY KEY, holder TEXT NOT NULL, serial BIGINT NOT NULL);
"""

_ACCOUNTS = """
ALTER TABLE accounts ADD COLUMN email_confirmed BIGINT NOT NULL DEFAULT 0;

CREATE TABLE relica_account_providers (
    provider {id} NOT NULL,
    subject {id} NOT NULL,
    account_id {id} NOT NULL,
    linked_ms BIGINT NOT NULL,
    PRIMARY KEY (provider, subject),
    UNIQUE (account_id, provider)
);

-- token is 0 in the row that holds an account's generation and ban, and otherwise has ended.
-- number orders the rows by their last change.
CREATE TABLE relica_revocations (
    account_id {id} NOT NULL,
    token BIGINT NOT NULL,
    number BIGINT NOT NULL,
    generation BIGINT NOT NULL DEFAULT 0,
    ban TEXT,
    expires_ms BIGINT,
    PRIMARY KEY (account_id, token)
);
CREATE INDEX revocations_in_order ON relica_revocations (number, account_id);
CREATE INDEX revocations_by_expiry ON relica_revocations (expires_ms) WHERE expires_ms IS NOT NULL;

-- Token 1 is the one that an account had as a guest.
INSERT INTO relica_revocations (account_id, token, number)
SELECT id, 1, 0 FROM accounts WHERE email IS NOT NULL;

-- account_id is NULL once the link is used or void.
CREATE TABLE relica_mailed_links (
    digest {id} PRIMARY KEY,
    purpose {id} NOT NULL,
    account_id {id},
    address {id} NOT NULL,
    sent_ms BIGINT NOT NULL
);
CREATE INDEX mailed_links_by_account ON relica_mailed_links (account_id);
CREATE INDEX mailed_links_by_address ON relica_mailed_links (address);

-- The accounts whose deletion has begun and is not finished.
CREATE TABLE relica_deletions (
    account_id {id} PRIMARY KEY,
    begun_ms BIGINT NOT NULL,
    due_ms BIGINT NOT NULL
);
"""

_ECONOMY = """
{exact_amounts}

-- players.game names a wallet, and a player has at most one seat in each room type that shares it.
CREATE TABLE relica_seats (
    player_id {id} NOT NULL,
    game {id} NOT NULL,
    room_id {id} NOT NULL,
    PRIMARY KEY (player_id, game)
) {keyed};
INSERT INTO relica_seats SELECT id, game, room_id FROM players WHERE room_id IS NOT NULL;
CREATE INDEX seats_by_room ON relica_seats (room_id);
DROP INDEX players_by_room;
ALTER TABLE players DROP COLUMN room_id;

-- How many of its revisions only added to what it holds, and so outdate no plan.
ALTER TABLE players ADD COLUMN gifts BIGINT NOT NULL DEFAULT 0;

-- home is the name of a room that is kept with nobody seated.
-- seen_tick is the last at which one of its players was connected.
ALTER TABLE rooms ADD COLUMN home {id};
ALTER TABLE rooms ADD COLUMN seen_tick BIGINT NOT NULL DEFAULT 0;
UPDATE rooms SET seen_tick = tick WHERE status <> 'finished';
CREATE UNIQUE INDEX rooms_by_home ON rooms (home, game) WHERE home IS NOT NULL;

-- finder is an item's first holder, once it has had another. gained_in is the revision of the trade
-- that brought it to its holder, and 0 once that trade is pruned.
ALTER TABLE items ADD COLUMN finder {id};
ALTER TABLE items ADD COLUMN gained_in BIGINT;

-- A trade has a row for each of its players, all with its id.
-- details has the `others`, the items `given` to each, and those `gained`.
ALTER TABLE trades ADD COLUMN id TEXT NOT NULL DEFAULT '';
ALTER TABLE trades ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE trades ADD COLUMN details TEXT;

CREATE TABLE relica_keys (
    scope {id} NOT NULL,
    key {id} NOT NULL,
    request TEXT NOT NULL,
    receipt TEXT NOT NULL,
    expires_ms BIGINT,
    PRIMARY KEY (scope, key)
) {keyed};
CREATE INDEX keys_by_expiry ON relica_keys (expires_ms) WHERE expires_ms IS NOT NULL;
INSERT INTO relica_keys SELECT player_id, key, '', '{{}}', NULL FROM trades WHERE key IS NOT NULL;
DROP INDEX trades_by_key;
ALTER TABLE trades DROP COLUMN key;

-- In these two, source and seq name the effect that made a row. As for items, source is '' for a
-- trade's, and once that history is pruned. Only then can a row that has ended be pruned too.
-- A message that has ended with no delivered_tick was sent back. room_id is '' if none was found.
CREATE TABLE relica_messages (
    id {id} PRIMARY KEY,
    source {id} NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,
    sender {id} NOT NULL,
    reply_to {id} NOT NULL,
    room_id {id} NOT NULL,
    number BIGINT NOT NULL,
    delivered_tick BIGINT,
    ended_ms BIGINT
);
CREATE INDEX messages_waiting ON relica_messages (room_id, number) WHERE ended_ms IS NULL;
CREATE INDEX messages_delivered ON relica_messages (room_id) WHERE delivered_tick IS NOT NULL;
CREATE INDEX messages_by_end ON relica_messages (ended_ms)
    WHERE source = '' AND ended_ms IS NOT NULL;

-- A job with neither due_ms nor ended_ms has failed too often.
CREATE TABLE relica_jobs (
    id {id} PRIMARY KEY,
    source {id} NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,
    game {id} NOT NULL,
    due_ms BIGINT,
    attempts BIGINT NOT NULL DEFAULT 0,
    error TEXT,
    ended_ms BIGINT
);
CREATE INDEX jobs_by_due ON relica_jobs (game, due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX jobs_failed ON relica_jobs (id) WHERE due_ms IS NULL AND ended_ms IS NULL;
CREATE INDEX jobs_by_end ON relica_jobs (ended_ms) WHERE source = '' AND ended_ms IS NOT NULL;
"""

# A key holds a string, a set, a hash or a list. field is empty for a string, a set's member,
# a hash's field, or a list's position.
_PRESENCE = """
CREATE TABLE relica_presence_keys (name {bytes} PRIMARY KEY, kind TEXT NOT NULL, expires_ms BIGINT);
CREATE INDEX presence_by_expiry ON relica_presence_keys (expires_ms) WHERE expires_ms IS NOT NULL;
CREATE TABLE relica_presence_items (
    name {bytes} NOT NULL,
    field {bytes} NOT NULL,
    value {bytes} NOT NULL,
    PRIMARY KEY (name, field)
);
"""

_LEADERBOARDS = """
-- source is as in the ledger. A room has rows for each stretch of its history: end_seq is the seq
-- at which that ended, and otherwise 0. season_ms is when the season began.
CREATE TABLE relica_scores (
    source {id} NOT NULL,
    end_seq BIGINT NOT NULL,
    player_id {id} NOT NULL,
    board {id} NOT NULL,
    keep {id} NOT NULL,
    season_ms BIGINT NOT NULL,
    score {exact} NOT NULL,
    PRIMARY KEY (source, end_seq, player_id, board, keep, season_ms)
) {hot};
CREATE INDEX scores_by_season ON relica_scores (board, keep, season_ms, player_id);
CREATE INDEX scores_by_player ON relica_scores (player_id);

-- build rises each time that a process takes a board to rank it.
CREATE TABLE relica_boards (id {id} PRIMARY KEY, build BIGINT NOT NULL, due_ms BIGINT NOT NULL);

-- The build that each season is read from.
CREATE TABLE relica_rankings (
    board {id} NOT NULL,
    season_ms BIGINT NOT NULL,
    build BIGINT NOT NULL,
    total BIGINT NOT NULL,
    as_of_ms BIGINT NOT NULL,
    is_final BIGINT NOT NULL,
    PRIMARY KEY (board, season_ms)
);

-- A block of [rank, player, score], up to the place `last`. Places count from 0.
CREATE TABLE relica_ranks_by_place (
    board {id} NOT NULL,
    season_ms BIGINT NOT NULL,
    build BIGINT NOT NULL,
    last BIGINT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (board, season_ms, build, last)
);

-- A block of places by player, up to the player `last`.
CREATE TABLE relica_ranks_by_player (
    board {id} NOT NULL,
    season_ms BIGINT NOT NULL,
    build BIGINT NOT NULL,
    last {id} NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (board, season_ms, build, last)
);
"""

_UNRANKED = """
-- Players who are kept off every leaderboard.
CREATE TABLE relica_unranked (player_id {id} PRIMARY KEY);
"""

_ACTIONS = """
-- What operators have done. The columns are those of `Entry`, in actions.py.
CREATE TABLE relica_actions (
    key {id} PRIMARY KEY,
    made_ms BIGINT NOT NULL,
    operator TEXT NOT NULL,
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    request TEXT NOT NULL,
    what TEXT NOT NULL,
    subject {id} NOT NULL,
    account_id {id} NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    status TEXT NOT NULL,
    outcome TEXT NOT NULL,
    refusal TEXT NOT NULL,
    until_ms BIGINT NOT NULL
);
CREATE INDEX actions_by_time ON relica_actions (made_ms, key);
CREATE INDEX actions_by_subject ON relica_actions (subject, made_ms, key);
CREATE INDEX actions_by_account ON relica_actions (account_id, made_ms, key);

CREATE INDEX relica_accounts_by_name ON accounts ({account_name}, id)
    WHERE {account_name} IS NOT NULL;
CREATE INDEX relica_players_by_name ON players ({player_name}, id) WHERE {player_name} IS NOT NULL;
"""

_FAULT_HISTORY = """
ALTER TABLE relica_faults ADD COLUMN paused_ms BIGINT NOT NULL DEFAULT 0;
DROP INDEX faults_by_id;
CREATE INDEX faults_by_id ON relica_faults (id, room_id, paused_ms);

-- Each cause of errors or pauses, under its fault's id. The texts are of its last sighting.
CREATE TABLE relica_errors (
    id {id} PRIMARY KEY,
    cause TEXT NOT NULL,
    error TEXT NOT NULL,
    during TEXT NOT NULL,
    room_type TEXT NOT NULL,
    room_id TEXT NOT NULL,
    account_id {id} NOT NULL,
    first_release BIGINT NOT NULL,
    last_release BIGINT NOT NULL,
    first_ms BIGINT NOT NULL,
    last_ms BIGINT NOT NULL,
    times BIGINT NOT NULL,
    accounts BIGINT NOT NULL
);
CREATE INDEX errors_by_time ON relica_errors (last_ms, id);
CREATE INDEX errors_by_account ON relica_errors (account_id);
CREATE TABLE relica_error_accounts (
    cause_id {id} NOT NULL,
    account_id {id} NOT NULL,
    PRIMARY KEY (cause_id, account_id)
) {keyed};
"""


def searched_names(dialect: str) -> tuple[str, str]:
    """The expressions by which accounts and players are indexed."""
    return _SPELLINGS[dialect]["account_name"], _SPELLINGS[dialect]["player_name"]


def relica_steps(dialect: str) -> list[str]:
    steps = (
        *(_FIRST, _SLEEP_AND_PAUSE, _ROOM_IDS, _ACCOUNTS, _ECONOMY, _PRESENCE, _LEADERBOARDS),
        _UNRANKED,
        _ACTIONS,
        _FAULT_HISTORY,
    )
    return [step.format(**_SPELLINGS[dialect]) for step in steps]
