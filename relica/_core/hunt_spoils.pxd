# The twin of relica/games/hunt/spoils.py.

from libc.stdint cimport int64_t

from relica._core.hunt_combat cimport restore
from relica._core.hunt_fight cimport (
    Fight, boosted, emit, grow, id_of, is_standing, name_of, scale, show,
)
from relica._core.hunt_types cimport (
    ARMOR, ATTACK, BANDS, GREED, HEALTH, LUCK, MAX_CHESTS, MAX_XP, RARITIES, RESTING, SLOTS, VIGOR,
    WISDOM, Catalog, Fighter, Hero, Kind, Monster, Room, Rules, Zone,
)
from relica._core.sfc32 cimport Sfc32, chance, next_int


cdef inline int kill(Fight* fight) except -1:
    cdef Room* room = fight.room
    cdef Hero* hero
    cdef int index
    room.kills = min(room.kills + 1, MAX_XP)
    show(fight, "kill", 1, fight.catalog.kinds[room.monster.fighter.kind].index)
    for index in range(room.hero_count):
        hero = &room.heroes[index]
        if is_standing(hero):
            restore(&hero.fighter, scale(hero.fighter.health, fight.catalog.rules.recovery))
        if hero.swings:
            reward(fight, hero)
            hero.swings = 0
    if room.monster.slam_tick:
        schedule_omen(fight)
    return spawn(fight)


cdef inline int reward(Fight* fight, Hero* hero) except -1:
    cdef const Rules* rules = &fight.catalog.rules
    cdef const Monster* monster = &fight.room.monster
    cdef Sfc32* dice = &fight.room.rng
    cdef int64_t party = monster.party, swings = hero.swings
    cdef int64_t share = party * 1000 * swings // max(<int64_t>monster.swings, swings)
    share = scale(share, 1000 + rules.party_bonus * (party - 1))
    share = scale(share, fight.catalog.kinds[monster.fighter.kind].bounty)
    pay(fight, hero, share)
    cdef int64_t luck = boosted(fight, share, &hero.fighter, LUCK)
    if chance(dice, scale(fight.catalog.levels[hero.level - 1].drop_chance, luck)):
        drop(fight, hero, rules.prize_rolls if monster.slam_tick else 1)
    if chance(dice, scale(rules.chest_chance, luck)) and hero.chests < MAX_CHESTS:
        hero.chests += 1
        show(fight, "chest", 1, hero.fighter.seat)
    return 0


cdef inline int pay(Fight* fight, Hero* hero, int64_t share) except -1:
    cdef Fighter* fighter = &hero.fighter
    cdef int64_t gold = max(boosted(fight, scale(fight.zone.gold, share), fighter, GREED), 1)
    cdef int64_t xp = max(boosted(fight, scale(fight.zone.xp, share), fighter, WISDOM), 1)
    xp = min(xp, MAX_XP - hero.xp)
    hero.xp += xp
    emit(fight, "reward", (id_of(hero), gold, xp))
    cdef int level = hero.level
    grow(fight.catalog, hero)
    if hero.level > level:
        fighter.hp = 0 if hero.status == RESTING else fighter.health
        emit(fight, "level", (id_of(hero), hero.level))
    return 0


cdef inline int drop(Fight* fight, Hero* hero, int rarity_rolls) except -1:
    cdef const Catalog* catalog = fight.catalog
    cdef Sfc32* dice = &fight.room.rng
    cdef int _, rarity = 0, band = fight.zone.band
    cdef int64_t roll = 0
    slot = name_of(fight.names, SLOTS, next_int(dice, catalog.slot_count))
    for _ in range(rarity_rolls):
        roll = max(roll, next_int(dice, catalog.rarity_weight))
    while roll >= catalog.rarity_weights[rarity]:
        roll -= catalog.rarity_weights[rarity]
        rarity += 1
    if chance(dice, catalog.rules.next_band_chance):
        band = fight.zone.next_band
    grade = (name_of(fight.names, RARITIES, rarity), name_of(fight.names, BANDS, band))
    return emit(fight, "drop", (id_of(hero), slot) + grade)


cdef inline void schedule_omen(Fight* fight) noexcept:
    cdef const Rules* rules = &fight.catalog.rules
    cdef int64_t wait = rules.omen_ticks + next_int(&fight.room.rng, rules.omen_spread_ticks)
    fight.room.omen_tick = fight.room.tick + wait


cdef inline int spawn(Fight* fight) except -1:
    cdef Room* room = fight.room
    cdef const Zone* zone = fight.zone
    cdef Fighter* monster = &room.monster.fighter
    cdef int64_t index, party = 0
    room.monster.slam_tick = 0
    if 0 < room.boss_tick <= room.tick:
        room.boss_tick = 0
        room.monster.slam_tick = room.tick + fight.catalog.rules.slam_ticks
        monster.kind = zone.boss
    else:
        monster.kind = zone.monsters[next_int(&room.rng, zone.monster_count)]
    for index in range(room.hero_count):
        party += is_standing(&room.heroes[index])
    party = max(party, 1)
    cdef const Kind* kind = &fight.catalog.kinds[monster.kind]
    cdef int64_t health = scale(zone.strength, kind.stats[<int>HEALTH])
    monster.health = max(scale(health, party * (1000 + kind.stats[<int>VIGOR])), 1)
    monster.hp = monster.health
    monster.barrier = 0
    monster.attack = max(scale(zone.strength, kind.stats[<int>ATTACK]), 1)
    monster.armor = scale(zone.strength, kind.stats[<int>ARMOR])
    monster.status_count = 0
    room.monster.party = party
    room.monster.swings = 0
    return show(fight, "enemy", 2, kind.index, room.monster.slam_tick != 0)
