# cython: language_level=3, auto_pickle=False
"""A hunt as one block of C data, and the loop that plays it."""

cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcmp, memset

from relica._core.hunt_clocks cimport next_deadline, play_tick
from relica._core.hunt_fields cimport Field, load, to_json
from relica._core.hunt_fight cimport Fight, id_of, name_of
from relica._core.hunt_layout cimport Tables, hero_layout, room_layout
from relica._core.hunt_types cimport (
    FOREVER, HERO_STATUSES, HUNTING, KINDS, MAX_DRUNK, MAX_POTION_KINDS, MAX_TICK, MONSTER_SEAT,
    WORLD_ROW, ZONES, Drunk, Fighter, Hero, Room, Stack,
)


cdef Field ROOM_LAYOUT = room_layout()
cdef Field HERO_LAYOUT = hero_layout()


cdef class HuntCore:
    """One hunt's state, which it plays, shows and saves."""

    cdef Tables tables
    # The first tick that is not quiet. A quiet call reads nothing of the heroes.
    cdef int64_t deadline
    cdef int64_t played_ticks, passed_ticks
    # Kept while watched, since spelling them is most of the cost of a view.
    cdef list labels
    cdef Room room

    def __cinit__(self, dict state not None, catalog):
        """`state` must have passed the reference's `check_state`."""
        self.tables = <Tables?>catalog.compiled_tables
        if self.tables is None:
            raise TypeError("the catalog has no compiled tables")
        self.load_state(state)

    def __init__(self, state, catalog):
        pass

    cpdef load_state(self, dict state):
        cdef Room room
        memset(&room, 0, sizeof(room))
        load(ROOM_LAYOUT, state, <char*>&room, self.tables.names)
        self.room = room
        self.labels = None
        self.deadline = next_deadline(&self.room, &self.tables.catalog.rules)

    @property
    def catalog(self):
        return self.tables.source

    @property
    def tick(self):
        return self.room.tick

    @property
    def seq(self):
        return self.room.seq

    def step(self):
        return self.play(1, True)

    def advance(self, int64_t ticks):
        return self.play(ticks, True)

    def advance_unwatched(self, int64_t ticks):
        self.labels = None
        return self.play(ticks, False)

    def quiet_ticks(self):
        if self.deadline == INT64_MAX:
            return FOREVER
        return max(self.deadline - self.room.tick - 1, 0)

    cdef list play(self, int64_t ticks, bint watched):
        cdef Room* room = &self.room
        if ticks > MAX_TICK - room.tick:
            raise OverflowError(f"a hunt cannot pass tick {MAX_TICK}")
        cdef int64_t end = room.tick + max(ticks, 0)
        cdef list events = []
        cdef Fight fight = Fight(
            room=room,
            catalog=&self.tables.catalog,
            zone=&self.tables.catalog.zones[room.zone],
            names=<PyObject*>self.tables.names,
            events=<PyObject*>events,
            watched=watched,
        )
        self.passed_ticks += end - room.tick
        while room.tick < end and self.deadline <= end:
            room.tick = max(self.deadline, room.tick + 1)
            self.played_ticks += 1
            play_tick(&fight)
            self.deadline = next_deadline(room, &fight.catalog.rules)
        room.tick = end
        return events

    def _take_tick_counts(self):
        counts = self.played_ticks, self.passed_ticks - self.played_ticks
        self.played_ticks = self.passed_ticks = 0
        return counts

    def snapshot_json(self):
        return to_json(ROOM_LAYOUT, <const char*>&self.room, self.tables.names)

    def hero_json(self, hero_id):
        cdef int index
        for index in range(self.room.hero_count):
            if id_of(&self.room.heroes[index]) == hero_id:
                return to_json(HERO_LAYOUT, <char*>&self.room.heroes[index], self.tables.names)
        return None

    def view(self):
        cdef Room* room = &self.room
        cdef Fighter* monster = &room.monster.fighter
        cdef PyObject* names = <PyObject*>self.tables.names
        cdef int index
        cdef Hero* hero
        cdef dict rows = {}
        if self.labels is None or len(self.labels) != room.hero_count:
            self.labels = [None] * room.hero_count
        for index in range(room.hero_count):
            hero = &room.heroes[index]
            if self.labels[index] is None or not (<Labels>self.labels[index]).describe(hero):
                self.labels[index] = labels_of(hero)
            rows[hero.fighter.seat] = hero_row(hero, <Labels>self.labels[index], names)
        rows[<int>MONSTER_SEAT] = (
            monster.hp,
            monster.barrier,
            status_bits(monster),
            monster.health,
            self.tables.catalog.kinds[monster.kind].index,
            room.kills,
            room.monster.slam_tick,
        )
        zone = name_of(names, ZONES, room.zone)
        rows[<int>WORLD_ROW] = (zone, room.weather, room.weather_tick, room.boss_tick)
        return rows


@cython.final
@cython.internal
cdef class Labels:
    """A hero's row's texts, and the potions that they were made from. A tick renames nobody."""

    cdef str id, name, belt_text, drunk_text
    cdef int belt_count, drunk_count
    cdef Stack belt[MAX_POTION_KINDS]
    cdef Drunk drunk[MAX_DRUNK]

    cdef inline bint describe(self, const Hero* hero) noexcept:
        return (
            self.belt_count == hero.belt_count
            and self.drunk_count == hero.drunk_count
            and not memcmp(self.belt, hero.belt, hero.belt_count * sizeof(Stack))
            and not memcmp(self.drunk, hero.drunk, hero.drunk_count * sizeof(Drunk))
        )


cdef Labels labels_of(Hero* hero):
    cdef int n
    cdef Labels labels = Labels.__new__(Labels)
    labels.id, labels.name = id_of(hero), (<const char*>hero.name).decode("utf-8")
    labels.belt_count, labels.drunk_count = hero.belt_count, hero.drunk_count
    labels.belt, labels.drunk = hero.belt, hero.drunk
    labels.belt_text = ",".join(
        [f"{hero.belt[n].potion}:{hero.belt[n].count}" for n in range(hero.belt_count)]
    )
    labels.drunk_text = ",".join(
        [f"{hero.drunk[n].potion}:{hero.drunk[n].until_tick}" for n in range(hero.drunk_count)]
    )
    return labels


cdef tuple hero_row(const Hero* hero, Labels labels, PyObject* names):
    return (
        hero.fighter.hp,
        hero.stamina,
        hero.fighter.barrier,
        status_bits(&hero.fighter),
        hero.xp,
        hero.chests,
        name_of(names, HERO_STATUSES, hero.status),
        0 if hero.status == HUNTING else hero.due_tick,
        hero.fighter.health,
        hero.level,
        hero.auto,
        labels.belt_text,
        labels.drunk_text,
        labels.id,
        labels.name,
        name_of(names, KINDS, hero.fighter.kind),
    )


cdef int64_t status_bits(const Fighter* fighter) noexcept:
    cdef int64_t index, bits = 0
    for index in range(fighter.status_count):
        bits |= <int64_t>1 << fighter.statuses[index].status
    return bits
