# The twin of relica/games/hunt/fight.py. The rules are inline, so they compile into one loop.
# Division keeps Python's meaning: nothing here switches cdivision on.

from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from relica._core.hunt_fields cimport Names
from relica._core.hunt_types cimport (
    ARMOR, ATTACK, HEALTH, HUNTING, MAX_AMOUNT, MONSTER_SEAT, VIGOR, Catalog, Fighter, Hero, Kind,
    Room, Stat, Table, Weather, Zone,
)


cdef struct Fight:
    Room* room
    const Catalog* catalog
    const Zone* zone
    PyObject* names
    PyObject* events
    bint watched


cdef inline int emit(Fight* fight, str kind, tuple values) except -1:
    fight.room.seq += 1
    (<list>fight.events).append((kind, fight.room.tick, fight.room.seq) + values)
    return 0


# For events that are not effects. Unwatched, one takes its number and nothing is built.
cdef inline int show(
    Fight* fight, str kind, int count, int64_t a=0, int64_t b=0, int64_t c=0, int64_t d=0
) except -1:
    fight.room.seq += 1
    if fight.watched:
        (<list>fight.events).append((kind, fight.room.tick, fight.room.seq, a, b, c, d)[:3 + count])
    return 0


cdef inline str name_of(PyObject* names, Table table, int index):
    return (<Names>names).by_index[<int>table][index]


cdef inline str id_of(const Hero* hero):
    return (<const char*>hero.id).decode("utf-8")


cdef inline int64_t scale(int64_t amount, int64_t permille) noexcept:
    return min(amount * max(permille, 0) // 1000, <int64_t>MAX_AMOUNT)


# `//`. Many processors divide 32 bits several times as fast as 64.
cdef inline int64_t floor_div(int64_t dividend, int64_t divisor) except? -1:
    if <uint64_t>(dividend | divisor) >> 32:
        return dividend // divisor
    return <uint32_t>dividend // <uint32_t>divisor


cdef inline int64_t ceil_div(int64_t dividend, int64_t divisor) except? -1:
    return -(-dividend // divisor)


cdef inline int64_t rate(const Fight* fight, const Fighter* fighter, Stat stat) noexcept:
    cdef const Catalog* catalog = fight.catalog
    cdef const Weather* weather = &catalog.weather[fight.room.weather]
    cdef int index
    cdef int64_t total = catalog.kinds[fighter.kind].stats[<int>stat]
    for index in range(fighter.status_count):
        total += catalog.statuses[fighter.statuses[index].status].stats[<int>stat]
    if fighter.seat == MONSTER_SEAT:
        return total + weather.monsters[<int>stat]
    cdef const Hero* hero = <const Hero*>fighter
    for index in range(hero.drunk_count):
        total += catalog.potions[hero.drunk[index].potion].stats[<int>stat]
    return total + weather.heroes[<int>stat] + hero.bonus[<int>stat]


cdef inline int64_t boosted(
    const Fight* fight, int64_t amount, const Fighter* fighter, Stat stat
) noexcept:
    return scale(amount, 1000 + rate(fight, fighter, stat))


cdef inline bint is_standing(const Hero* hero) noexcept:
    return hero.status == HUNTING and hero.fighter.hp != 0


cdef inline void grow(const Catalog* catalog, Hero* hero) noexcept:
    cdef const Kind* kind = &catalog.kinds[hero.fighter.kind]
    while hero.level < catalog.level_count and hero.xp >= catalog.levels[hero.level].xp:
        hero.level += 1
    cdef int64_t vigor = kind.stats[<int>VIGOR] + hero.bonus[<int>VIGOR]
    hero.fighter.health = max(scale(amount_of(catalog, hero, HEALTH), 1000 + vigor), 1)
    hero.fighter.attack = max(scale(amount_of(catalog, hero, ATTACK), kind.power), 1)
    hero.fighter.armor = amount_of(catalog, hero, ARMOR)


cdef inline int64_t amount_of(const Catalog* catalog, const Hero* hero, Stat stat) noexcept:
    cdef int64_t share = catalog.kinds[hero.fighter.kind].stats[<int>stat]
    cdef int64_t base = scale(catalog.levels[hero.level - 1].strength, share)
    return min(base + hero.bonus[<int>stat], <int64_t>MAX_AMOUNT)
