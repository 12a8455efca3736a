# The twin of relica/games/hunt/combat.py.

from libc.stdint cimport int64_t

from relica._core.hunt_fight cimport Fight, boosted, floor_div, is_standing, rate, scale, show
from relica._core.hunt_types cimport (
    ACCURACY, AFFLICTION, AGGRESSION, ANSWERS, COVER, CRIT, CRITICAL, DAMAGES, DODGE, FEROCITY,
    FOCUS, FOE, HEAL, HEALS, HITS, LANDED, LEECH, MAX_STATUSES, MENDING, MIGHT, MIN_DAMAGE_TAKEN,
    MISSED, MONSTER_SEAT, RIPOSTE, SELF, STATUS, STRIKE, TURNS, WARD, WEAKEST, Fighter, Hero, Kind,
    Skill, Stat, Status, StatusRule,
)
from relica._core.sfc32 cimport Sfc32, chance, next_int


cdef inline int exchange(Fight* fight, Hero* whole) except -1:
    cdef Fighter* hero = &whole.fighter
    cdef Fighter* monster = &fight.room.monster.fighter
    begin_turn(fight, hero)
    if hero.hp:
        swing(fight, hero, whole.level)
        count_down(fight, hero, TURNS)
    if monster.hp:
        begin_turn(fight, monster)
    if monster.hp and hero.hp and chance(&fight.room.rng, rate(fight, monster, AGGRESSION)):
        answer(fight, defender(fight, hero))
    count_down(fight, monster, TURNS)
    return 0


cdef inline int slam(Fight* fight) except -1:
    cdef int index
    show(fight, "slam", 0)
    for index in range(fight.room.hero_count):
        if is_standing(&fight.room.heroes[index]) and fight.room.monster.fighter.hp:
            answer(fight, &fight.room.heroes[index].fighter)
    return 0


cdef inline int begin_turn(Fight* fight, Fighter* fighter) except -1:
    cdef int index, each_turn
    cdef int64_t gained
    cdef Status* status
    for index in range(fighter.status_count):
        status = &fighter.statuses[index]
        each_turn = fight.catalog.statuses[status.status].each_turn
        if not fighter.hp:
            return 0
        if each_turn == DAMAGES:
            hurt(fighter, status.amount)
            show(fight, "dot", 3, fighter.seat, status.amount, status.status)
        elif each_turn == HEALS:
            gained = restore(fighter, status.amount)
            if gained:
                show(fight, "regen", 3, fighter.seat, gained, status.status)
    return 0


cdef inline int swing(Fight* fight, Fighter* hero, int level) except -1:
    cdef Fighter* monster = &fight.room.monster.fighter
    if blow(fight, hero, monster, "swing", hero.seat):
        count_down(fight, hero, HITS)
        count_down(fight, monster, HITS)
        use_skills(fight, hero, monster, level)
    return 0


cdef inline Fighter* defender(Fight* fight, Fighter* hero) except NULL:
    cdef int index
    cdef int64_t cover
    cdef Fighter* other
    for index in range(fight.room.hero_count):
        if not is_standing(&fight.room.heroes[index]):
            continue
        other = &fight.room.heroes[index].fighter
        cover = rate(fight, other, COVER)
        if cover > 0 and condition(other) > condition(hero) and chance(&fight.room.rng, cover):
            show(fight, "cover", 2, other.seat, hero.seat)
            return other
    return hero


cdef inline int answer(Fight* fight, Fighter* hero) except -1:
    cdef Fighter* monster = &fight.room.monster.fighter
    cdef bint landed = blow(fight, monster, hero, "answer", hero.seat)
    if hero.hp and chance(&fight.room.rng, rate(fight, hero, RIPOSTE)):
        show(fight, "riposte", 2, hero.seat, wound(fight, hero, monster, hero.attack))
    count_down(fight, hero, ANSWERS)
    count_down(fight, monster, ANSWERS)
    if landed and monster.hp:
        use_skills(fight, monster, hero, fight.zone.level)
    return 0


cdef inline bint blow(
    Fight* fight, Fighter* attacker, Fighter* target, str event, int seat
) except -1:
    cdef Sfc32* dice = &fight.room.rng
    if not chance(dice, rate(fight, attacker, ACCURACY) - rate(fight, target, DODGE)):
        show(fight, event, 3, seat, 0, MISSED)
        return False
    cdef int64_t damage = scale(attacker.attack, 850 + next_int(dice, 301))
    cdef int outcome = LANDED
    if chance(dice, rate(fight, attacker, CRIT)):
        damage, outcome = boosted(fight, damage, attacker, FEROCITY), CRITICAL
    show(fight, event, 3, seat, wound(fight, attacker, target, damage), outcome)
    return True


cdef inline int64_t wound(
    Fight* fight, Fighter* attacker, Fighter* target, int64_t damage
) except -1:
    cdef int64_t taken = max(1000 - rate(fight, target, WARD), <int64_t>MIN_DAMAGE_TAKEN)
    damage = boosted(fight, damage, attacker, MIGHT)
    damage = floor_div(damage * attacker.attack, <int64_t>attacker.attack + target.armor)
    damage = max(scale(damage, taken), 1)
    hurt(target, damage)
    restore(attacker, scale(damage, rate(fight, attacker, LEECH)))
    return damage


cdef inline int use_skills(Fight* fight, Fighter* user, Fighter* foe, int level) except -1:
    cdef const Kind* kind = &fight.catalog.kinds[user.kind]
    cdef const Skill* skill
    cdef int slot, index
    for slot in range(kind.skill_count):
        skill = &kind.skills[slot]
        if skill.level > level:
            continue
        if not chance(&fight.room.rng, boosted(fight, skill.chance, user, FOCUS)):
            continue
        if skill.target == FOE:
            cast(fight, skill, slot, user, foe)
        elif skill.target == SELF or user.seat == MONSTER_SEAT:
            cast(fight, skill, slot, user, user)
        elif skill.target == WEAKEST:
            cast(fight, skill, slot, user, weakest(fight, user))
        else:
            for index in range(fight.room.hero_count):
                if is_standing(&fight.room.heroes[index]):
                    cast(fight, skill, slot, user, &fight.room.heroes[index].fighter)
    return 0


cdef inline Fighter* weakest(Fight* fight, Fighter* user) except NULL:
    cdef int index
    cdef Hero* hero
    for index in range(fight.room.hero_count):
        hero = &fight.room.heroes[index]
        if is_standing(hero) and condition(&hero.fighter) < condition(user):
            user = &hero.fighter
    return user


cdef inline int cast(
    Fight* fight, const Skill* skill, int slot, Fighter* user, Fighter* target
) except -1:
    if not target.hp:
        return 0
    cdef int64_t gained, amount = scale(user.attack, skill.power)
    cdef const StatusRule* rule
    cdef Stat stat
    if skill.effect == STRIKE:
        show(fight, "strike", 4, user.seat, target.seat, wound(fight, user, target, amount), slot)
    elif skill.effect == STATUS:
        rule = &fight.catalog.statuses[skill.status]
        stat = AFFLICTION if rule.each_turn == DAMAGES else MENDING
        if afflict(target, skill.status, rule.lasts, boosted(fight, amount, user, stat)):
            show(fight, "status", 4, user.seat, target.seat, skill.status, slot)
    else:
        amount = boosted(fight, amount, user, MENDING)
        gained = restore(target, amount) if skill.effect == HEAL else shield(target, amount)
        if gained:
            event = "heal" if skill.effect == HEAL else "barrier"
            show(fight, event, 4, user.seat, target.seat, gained, slot)
    return 0


cdef inline bint afflict(Fighter* fighter, int kind, int lasts, int64_t amount) noexcept:
    cdef int index
    cdef Status* status
    for index in range(fighter.status_count):
        status = &fighter.statuses[index]
        if status.status == kind:
            status.left = lasts
            status.amount = max(status.amount, amount)
            return True
    if fighter.status_count == MAX_STATUSES:
        return False
    fighter.statuses[fighter.status_count] = Status(amount=amount, status=kind, left=lasts)
    fighter.status_count += 1
    return True


cdef inline void count_down(Fight* fight, Fighter* fighter, int counts) noexcept:
    cdef int index, kept = 0
    cdef Status status
    for index in range(fighter.status_count):
        status = fighter.statuses[index]
        if fight.catalog.statuses[status.status].counts == counts:
            status.left -= 1
        if status.left:
            fighter.statuses[kept] = status
            kept += 1
    fighter.status_count = kept


cdef inline void hurt(Fighter* fighter, int64_t damage) noexcept:
    cdef int64_t absorbed = min(damage, fighter.barrier)
    fighter.barrier -= absorbed
    fighter.hp = max(fighter.hp - (damage - absorbed), 0)


cdef inline int64_t restore(Fighter* fighter, int64_t amount) noexcept:
    cdef int64_t gained = min(amount, fighter.health - fighter.hp)
    fighter.hp += gained
    return gained


cdef inline int64_t shield(Fighter* fighter, int64_t amount) noexcept:
    cdef int64_t gained = max(min(amount, fighter.health // 2 - fighter.barrier), 0)
    fighter.barrier += gained
    return gained


cdef inline int64_t condition(const Fighter* fighter) except -1:
    return floor_div(<int64_t>fighter.hp * 1000, fighter.health)
