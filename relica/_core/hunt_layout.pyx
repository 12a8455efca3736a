# cython: language_level=3, auto_pickle=False
"""Which key of the hunt's state and catalog goes in which member of its structs."""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint32_t

from relica._core cimport hunt_types as types
from relica._core.hunt_fields cimport UINT32, layout_of, load

# The names of the enums in hunt_types.pxd, for the tables from STATS on.
ENUM_NAMES = [
    (
        "health attack armor vigor might ward accuracy dodge crit ferocity riposte leech "
        "mending affliction focus aggression cover greed wisdom luck"
    ).split(),
    ["hunting", "resting", "camped"],
    ["strike", "heal", "barrier", "status"],
    ["self", "foe", "weakest", "party"],
    ["hits", "answers", "turns"],
    ["nothing", "damage", "heal"],
]


@cython.final
cdef class Tables:
    """A checked catalog as C data. All of its rooms share one."""

    def __cinit__(self, source):
        self.source = source
        tables = {"kinds": source.kinds}
        for name in ("statuses", "weather", "potions", "zones", "slots", "rarities", "bands"):
            tables[name] = source.tables[name]
        self.names = Names([*tables.values(), *ENUM_NAMES])
        data = {name: list(table.values()) for name, table in tables.items()}
        data["rules"] = source.rules
        data["levels"] = source.levels
        data["slot_count"] = len(source.slots)
        data["rarity_weight"] = source.rarity_weight
        data["rarity_weights"] = [rarity["weight"] for rarity in data["rarities"]]
        load(catalog_layout(&self.catalog), data, <char*>&self.catalog, self.names)


cdef Field room_layout():
    cdef types.Room room
    cdef Field fields = layout_of(&room)
    fields.uint8("version", &room.version)
    fields.text("room_id", room.room_id, sizeof(room.room_id))
    fields.int64("start_time_ms", &room.start_time_ms)
    fields.int64("tick", &room.tick)
    fields.int64("seq", &room.seq)
    fields.array("rng", &room.rng, sizeof(uint32_t), 4).add(UINT32, "", &room.rng)
    fields.name("zone", &room.zone, types.ZONES)
    fields.int64("kills", &room.kills)
    fields.name("weather", &room.weather, types.WEATHER)
    fields.int64("weather_tick", &room.weather_tick)
    fields.int64("omen_tick", &room.omen_tick)
    fields.int64("boss_tick", &room.boss_tick)
    add_monster(fields.record("monster", &room.monster), &room.monster)
    heroes = fields.array("heroes", room.heroes, sizeof(types.Hero), types.SEATS, &room.hero_count)
    add_hero(entries(heroes), room.heroes)
    return fields


cdef Field hero_layout():
    cdef types.Hero hero
    cdef Field fields = layout_of(&hero)
    add_hero(fields, &hero)
    return fields


cdef Field entries(Field array):
    return array.record("", array.sample)


cdef add_fighter(Field fields, types.Fighter* fighter):
    fields.name("kind", &fighter.kind, types.KINDS)
    fields.uint8("seat", &fighter.seat)
    fields.int32("hp", &fighter.hp)
    fields.int32("barrier", &fighter.barrier)
    fields.int32("health", &fighter.health)
    fields.int32("attack", &fighter.attack)
    fields.int32("armor", &fighter.armor)
    cdef types.Status* status = fighter.statuses
    fields = entries(fields.array(
        "statuses", status, sizeof(status[0]), types.MAX_STATUSES, &fighter.status_count
    ))
    fields.name("status", &status.status, types.STATUSES)
    fields.uint8("left", &status.left)
    fields.int32("amount", &status.amount)


cdef add_monster(Field fields, types.Monster* monster):
    add_fighter(fields, &monster.fighter)
    fields.uint8("party", &monster.party)
    fields.int32("swings", &monster.swings)
    fields.int64("slam_tick", &monster.slam_tick)


cdef add_hero(Field fields, types.Hero* hero):
    add_fighter(fields, &hero.fighter)
    fields.text("id", hero.id, sizeof(hero.id))
    fields.text("name", hero.name, sizeof(hero.name))
    fields.name("status", &hero.status, types.HERO_STATUSES)
    fields.int64("due_tick", &hero.due_tick)
    fields.boolean("auto", &hero.auto)
    fields.int16("stamina", &hero.stamina)
    fields.int64("xp", &hero.xp)
    fields.uint8("level", &hero.level)
    fields.int32("swings", &hero.swings)
    fields.uint8("chests", &hero.chests)
    fields.stat_map("bonus", hero.bonus)
    cdef Field drunk = entries(
        fields.array("drunk", hero.drunk, sizeof(types.Drunk), types.MAX_DRUNK, &hero.drunk_count)
    )
    drunk.name("potion", &hero.drunk[0].potion, types.POTIONS)
    drunk.int64("until_tick", &hero.drunk[0].until_tick)
    cdef Field belt = entries(fields.array(
        "belt", hero.belt, sizeof(types.Stack), types.MAX_POTION_KINDS, &hero.belt_count
    ))
    belt.name("potion", &hero.belt[0].potion, types.POTIONS)
    belt.int16("count", &hero.belt[0].count)


cdef Field catalog_layout(Catalog* catalog):
    cdef Field fields = layout_of(catalog)
    add_rules(fields.record("rules", &catalog.rules), &catalog.rules)
    fields.int32("slot_count", &catalog.slot_count)
    fields.int32("rarity_weight", &catalog.rarity_weight)
    cdef int32_t* weight = catalog.rarity_weights
    fields.array("rarity_weights", weight, sizeof(int32_t), types.MAX_RARITIES).int32("", weight)
    add_levels(fields, catalog.levels, catalog)
    add_effects(fields, catalog.statuses, catalog.weather, catalog.potions)
    zones = fields.array("zones", catalog.zones, sizeof(types.Zone), types.MAX_ZONES)
    add_zone(entries(zones), catalog.zones)
    kinds = fields.array("kinds", catalog.kinds, sizeof(types.Kind), types.MAX_KINDS)
    add_kind(entries(kinds), catalog.kinds)
    return fields


cdef add_rules(Field fields, types.Rules* rules):
    fields.int32("rest_ticks", &rules.rest_ticks)
    fields.int32("camp_ticks_per_swing", &rules.camp_ticks_per_swing)
    fields.int32("weather_ticks", &rules.weather_ticks)
    fields.int32("potion_check_ticks", &rules.potion_check_ticks)
    fields.int32("omen_ticks", &rules.omen_ticks)
    fields.int32("omen_spread_ticks", &rules.omen_spread_ticks)
    fields.int32("omen_lead_ticks", &rules.omen_lead_ticks)
    fields.int32("slam_ticks", &rules.slam_ticks)
    fields.int32("recovery", &rules.recovery)
    fields.int32("party_bonus", &rules.party_bonus)
    fields.int32("chest_chance", &rules.chest_chance)
    fields.int32("next_band_chance", &rules.next_band_chance)
    fields.int32("prize_rolls", &rules.prize_rolls)


cdef add_levels(Field fields, types.Level* level, Catalog* catalog):
    fields = entries(
        fields.array("levels", level, sizeof(level[0]), types.MAX_LEVEL, &catalog.level_count)
    )
    fields.int64("xp", &level.xp)
    fields.int32("strength", &level.strength)
    fields.int32("drop_chance", &level.drop_chance)


cdef add_effects(
    Field fields, types.StatusRule* status, types.Weather* weather, types.Potion* potion
):
    cdef Field row
    row = entries(fields.array("statuses", status, sizeof(status[0]), types.MAX_STATUS_KINDS))
    row.stat_map("stats", status.stats)
    row.uint8("lasts", &status.lasts)
    row.name("counts", &status.counts, types.COUNTS)
    row.name("each_turn", &status.each_turn, types.EACH_TURN)
    row = entries(fields.array("weather", weather, sizeof(weather[0]), types.MAX_WEATHER_KINDS))
    row.stat_map("heroes", weather.heroes)
    row.stat_map("monsters", weather.monsters)
    row = entries(fields.array("potions", potion, sizeof(potion[0]), types.MAX_POTION_KINDS))
    row.stat_map("stats", potion.stats)


cdef add_zone(Field fields, types.Zone* zone):
    fields.int32("level", &zone.level)
    fields.int32("strength", &zone.strength)
    fields.int32("gold", &zone.gold)
    fields.int32("xp", &zone.xp)
    fields.int32("climate", &zone.climate)
    fields.name("boss", &zone.boss, types.KINDS)
    fields.name("band", &zone.band, types.BANDS)
    fields.name("next_band", &zone.next_band, types.BANDS)
    fields.array(
        "monsters", zone.monsters, sizeof(int16_t), types.MAX_PICKS, &zone.monster_count
    ).name("", zone.monsters, types.KINDS)
    fields.array(
        "weather", zone.weather, sizeof(int16_t), types.MAX_PICKS, &zone.weather_count
    ).name("", zone.weather, types.WEATHER)


cdef add_kind(Field fields, types.Kind* kind):
    fields.stat_map("stats", kind.stats)
    fields.int32("index", &kind.index)
    fields.int32("power", &kind.power)
    fields.int32("bounty", &kind.bounty)
    cdef types.Skill* skill = kind.skills
    fields = entries(
        fields.array("skills", skill, sizeof(skill[0]), types.MAX_SKILLS, &kind.skill_count)
    )
    fields.int32("level", &skill.level)
    fields.int32("chance", &skill.chance)
    fields.int32("power", &skill.power)
    fields.name("effect", &skill.effect, types.EFFECTS)
    fields.name("status", &skill.status, types.STATUSES)
    fields.name("target", &skill.target, types.TARGETS)
