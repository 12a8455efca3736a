# The twin of relica/games/hunt/clocks.py.

from libc.stdint cimport INT64_MAX, int64_t, uint32_t

from relica._core.hunt_combat cimport exchange, slam
from relica._core.hunt_fight cimport Fight, ceil_div, emit, floor_div, id_of, show
from relica._core.hunt_spoils cimport kill
from relica._core.hunt_types cimport (
    CAMPED, HUNTING, LOAD_SWINGS, MAX_AMOUNT, RESTING, SEAT_STAGGER_TICKS, SWING_TICKS, TICK_MS,
    WEATHER_WARM_UP_ROLLS, Hero, Monster, Room, Rules, Zone,
)
from relica._core.sfc32 cimport Sfc32, next_int, next_u32


# The earliest of the reference's `deadlines`, or INT64_MAX.
cdef inline int64_t next_deadline(const Room* room, const Rules* rules) except -1:
    cdef int64_t earliest = INT64_MAX, expiry = INT64_MAX, period
    cdef const Hero* hero
    cdef int index, potion
    for index in range(room.hero_count):
        hero = &room.heroes[index]
        if is_waited_for(hero):
            earliest = min(earliest, hero.due_tick)
        for potion in range(hero.drunk_count):
            expiry = min(expiry, hero.drunk[potion].until_tick)
    if not anyone_hunts(room):
        return earliest
    earliest = min(earliest, room.weather_tick)
    if room.omen_tick:
        earliest = min(earliest, room.omen_tick)
    if room.monster.slam_tick:
        earliest = min(earliest, room.monster.slam_tick)
    if expiry < earliest:
        period = rules.potion_check_ticks
        earliest = min(earliest, ceil_div(max(expiry, room.tick + 1), period) * period)
    return earliest


cdef inline bint is_waited_for(const Hero* hero) noexcept:
    return hero.status != CAMPED or hero.auto


cdef inline bint anyone_hunts(const Room* room) noexcept:
    cdef int index
    for index in range(room.hero_count):
        if room.heroes[index].status == HUNTING:
            return True
    return False


cdef inline int play_tick(Fight* fight) except -1:
    cdef Room* room = fight.room
    cdef Hero* hero
    cdef int index
    if anyone_hunts(room):
        play_world(fight)
    for index in range(room.hero_count):
        hero = &room.heroes[index]
        if room.tick < hero.due_tick or not is_waited_for(hero):
            continue
        if hero.status == HUNTING:
            take_turn(fight, hero)
        else:
            come_back(fight, hero)
    return 0


cdef inline int play_world(Fight* fight) except -1:
    cdef Room* room = fight.room
    cdef const Rules* rules = &fight.catalog.rules
    cdef int index
    if room.tick >= room.weather_tick:
        change_weather(fight)
    if floor_div(room.tick, rules.potion_check_ticks) * rules.potion_check_ticks == room.tick:
        for index in range(room.hero_count):
            expire_potions(fight, &room.heroes[index])
    if 0 < room.omen_tick <= room.tick:
        room.omen_tick = 0
        room.boss_tick = room.tick + rules.omen_lead_ticks
        show(fight, "omen", 2, fight.catalog.kinds[fight.zone.boss].index, room.boss_tick)
    if 0 < room.monster.slam_tick <= room.tick:
        room.monster.slam_tick = room.tick + rules.slam_ticks
        slam(fight)
        settle(fight)
    return 0


cdef inline int change_weather(Fight* fight) except -1:
    cdef Room* room = fight.room
    cdef const Zone* zone = fight.zone
    cdef int64_t slot_ms = <int64_t>fight.catalog.rules.weather_ticks * TICK_MS
    cdef int64_t slot = (room.start_time_ms + room.tick * TICK_MS) // slot_ms
    cdef Sfc32 dice = Sfc32(a=<uint32_t>slot, b=zone.climate, c=0, counter=1)
    cdef int _
    for _ in range(WEATHER_WARM_UP_ROLLS):
        next_u32(&dice)
    room.weather = zone.weather[next_int(&dice, zone.weather_count)]
    room.weather_tick = ceil_div((slot + 1) * slot_ms - room.start_time_ms, TICK_MS)
    return show(fight, "weather", 2, room.weather, room.weather_tick)


cdef inline int expire_potions(Fight* fight, Hero* hero) except -1:
    cdef int index, kept = 0
    for index in range(hero.drunk_count):
        if hero.drunk[index].until_tick > fight.room.tick:
            hero.drunk[kept] = hero.drunk[index]
            kept += 1
        else:
            show(fight, "expire", 2, hero.fighter.seat, hero.drunk[index].potion)
    hero.drunk_count = kept
    return 0


cdef inline int take_turn(Fight* fight, Hero* hero) except -1:
    cdef Monster* monster = &fight.room.monster
    hero.stamina = max(hero.stamina - 1, 0)
    hero.due_tick = fight.room.tick + SWING_TICKS
    hero.swings = min(hero.swings + 1, <int>MAX_AMOUNT)
    monster.swings = min(monster.swings + 1, <int>MAX_AMOUNT)
    exchange(fight, hero)
    settle(fight)
    if hero.status == HUNTING and not hero.stamina:
        make_camp(fight, hero)
    return 0


cdef inline int settle(Fight* fight) except -1:
    cdef Hero* hero
    cdef int index
    for index in range(fight.room.hero_count):
        hero = &fight.room.heroes[index]
        if hero.status == HUNTING and not hero.fighter.hp:
            withdraw(hero, RESTING, fight.room.tick + fight.catalog.rules.rest_ticks)
            emit(fight, "death", (id_of(hero), hero.due_tick))
    if not fight.room.monster.fighter.hp:
        kill(fight)
    return 0


cdef inline int make_camp(Fight* fight, Hero* hero) except -1:
    cdef int64_t wait = LOAD_SWINGS * fight.catalog.rules.camp_ticks_per_swing
    withdraw(hero, CAMPED, fight.room.tick + wait)
    hero.fighter.hp = hero.fighter.health
    return show(fight, "camp", 2, hero.fighter.seat, hero.due_tick)


cdef inline void withdraw(Hero* hero, int status, int64_t due_tick) noexcept:
    hero.status = status
    hero.due_tick = due_tick
    hero.fighter.barrier = 0
    hero.fighter.status_count = 0


cdef inline int come_back(Fight* fight, Hero* hero) except -1:
    if hero.status == CAMPED:
        hero.stamina = LOAD_SWINGS
    hero.fighter.hp = hero.fighter.health
    return take_field(fight, hero)


cdef inline int take_field(Fight* fight, Hero* hero) except -1:
    if not hero.stamina:
        return make_camp(fight, hero)
    cdef int64_t earliest = fight.room.tick + SWING_TICKS
    cdef int64_t beat = hero.fighter.seat * SEAT_STAGGER_TICKS
    hero.status = HUNTING
    hero.due_tick = beat + ceil_div(earliest - beat, SWING_TICKS) * SWING_TICKS
    return show(fight, "ready", 1, hero.fighter.seat)
