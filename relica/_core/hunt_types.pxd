# The hunt's room and catalog as C data. Limits repeat those of relica/games/hunt/constants.py and
# content_shape.py, which every value has passed before it arrives here.

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t

from relica._core.sfc32 cimport Sfc32


cdef extern from *:
    """
    #define HUNT_FOREVER (1LL << 40)
    #define HUNT_MAX_TICK (1LL << 45)
    #define HUNT_MAX_XP 1000000000000000LL
    """
    const int64_t FOREVER "HUNT_FOREVER"
    const int64_t MAX_TICK "HUNT_MAX_TICK"
    const int64_t MAX_XP "HUNT_MAX_XP"


cdef enum:
    TICK_MS = 50
    SEATS = 4
    MONSTER_SEAT = 4
    WORLD_ROW = 5
    SWING_TICKS = 50
    SEAT_STAGGER_TICKS = 12
    LOAD_SWINGS = 1000
    MIN_DAMAGE_TAKEN = 200
    WEATHER_WARM_UP_ROLLS = 12
    MAX_AMOUNT = 1000000000
    MAX_LEVEL = 200
    MAX_SKILLS = 4
    MAX_STATUSES = 4
    MAX_DRUNK = 3
    MAX_POTION_KINDS = 8
    MAX_CHESTS = 200
    MAX_PICKS = 16
    MAX_KINDS = 512
    MAX_STATUS_KINDS = 31
    MAX_WEATHER_KINDS = 32
    MAX_ZONES = 256
    MAX_RARITIES = 16

# hunt_layout.pyx holds the names of each of these enums, in the same order.
cdef enum Stat:
    HEALTH, ATTACK, ARMOR, VIGOR, MIGHT, WARD, ACCURACY, DODGE, CRIT, FEROCITY, RIPOSTE, LEECH
    MENDING, AFFLICTION, FOCUS, AGGRESSION, COVER, GREED, WISDOM, LUCK, STAT_COUNT

cdef enum:
    HUNTING, RESTING, CAMPED

cdef enum:
    STRIKE, HEAL, BARRIER, STATUS

cdef enum:
    SELF, FOE, WEAKEST, PARTY

cdef enum:
    HITS, ANSWERS, TURNS

cdef enum:
    NOTHING, DAMAGES, HEALS

cdef enum:
    MISSED, LANDED, CRITICAL

# The lists of names that an int16_t may be an index into.
cdef enum Table:
    KINDS, STATUSES, WEATHER, POTIONS, ZONES, SLOTS, RARITIES, BANDS
    STATS, HERO_STATUSES, EFFECTS, TARGETS, COUNTS, EACH_TURN


cdef struct Skill:
    int32_t level, chance, power
    int16_t effect, status, target

cdef struct Kind:
    int32_t stats[<int>STAT_COUNT]
    int32_t index, power, bounty
    uint8_t skill_count
    Skill skills[MAX_SKILLS]

cdef struct StatusRule:
    int32_t stats[<int>STAT_COUNT]
    uint8_t lasts
    int16_t counts, each_turn

cdef struct Weather:
    int32_t heroes[<int>STAT_COUNT]
    int32_t monsters[<int>STAT_COUNT]

cdef struct Potion:
    int32_t stats[<int>STAT_COUNT]

cdef struct Zone:
    int32_t level, strength, gold, xp, climate
    int16_t boss, band, next_band
    uint8_t monster_count, weather_count
    int16_t monsters[MAX_PICKS]
    int16_t weather[MAX_PICKS]

cdef struct Level:
    int64_t xp
    int32_t strength, drop_chance

cdef struct Rules:
    int32_t rest_ticks, camp_ticks_per_swing, weather_ticks, potion_check_ticks
    int32_t omen_ticks, omen_spread_ticks, omen_lead_ticks, slam_ticks
    int32_t recovery, party_bonus, chest_chance, next_band_chance, prize_rolls

cdef struct Catalog:
    Rules rules
    int32_t slot_count, rarity_weight
    uint8_t level_count
    int32_t rarity_weights[MAX_RARITIES]
    Level levels[MAX_LEVEL]
    StatusRule statuses[MAX_STATUS_KINDS]
    Weather weather[MAX_WEATHER_KINDS]
    Potion potions[MAX_POTION_KINDS]
    Zone zones[MAX_ZONES]
    Kind kinds[MAX_KINDS]


cdef struct Status:
    int32_t amount
    int16_t status
    uint8_t left

cdef struct Fighter:
    int32_t hp, barrier, health, attack, armor
    int16_t kind
    uint8_t seat, status_count
    Status statuses[MAX_STATUSES]

cdef struct Drunk:
    int64_t until_tick
    int16_t potion

cdef struct Stack:
    int16_t potion, count

# A hero begins with its fighter, so a pointer to one is a pointer to the other.
# What the clocks read is together, and what only a snapshot reads is last.
cdef struct Hero:
    Fighter fighter
    int64_t due_tick
    int16_t status, stamina
    uint8_t auto, drunk_count, level, chests
    int64_t xp
    int32_t swings
    int32_t bonus[<int>STAT_COUNT]
    uint8_t belt_count
    Drunk drunk[MAX_DRUNK]
    Stack belt[MAX_POTION_KINDS]
    char id[40]
    char name[73]

cdef struct Monster:
    int64_t slam_tick
    int32_t swings
    uint8_t party
    Fighter fighter

cdef struct Room:
    int64_t tick, seq, weather_tick, omen_tick, boss_tick
    int16_t zone, weather
    uint8_t hero_count, version
    Sfc32 rng
    Monster monster
    Hero heroes[SEATS]
    int64_t kills, start_time_ms
    char room_id[64]
