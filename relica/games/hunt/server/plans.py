"""What a player can do to a hero, as plans for `Game.trade`, which makes each atomic."""

from msgspec.structs import replace

from relica import Game, Item, Player, Trade
from relica.games.hunt.constants import MAX_POTIONS
from relica.games.hunt.heroes import check_gear, check_talents
from relica.games.hunt.server.holdings import (
    GOLD,
    GOLD_FROM_SALES,
    GOLD_SPENT,
    Profile,
    held,
    level_of,
    potion_balance,
    profile_of,
)
from relica.games.hunt.server.loadout import appraise, class_in_force, label, loadout_in_force
from relica.games.hunt.server.requests import Lesson, OneItem, Purchase, Sale, Talents
from relica.games.hunt.server.room import live_hunt
from relica.sim import Command, Refused


async def equip(game: Game, hero: Player, asked: OneItem) -> Trade:
    catalog, profile = game.catalog, profile_of(hero)
    (item,) = await _held_items(game, hero, [asked.item_id])
    slot = appraise(catalog, item)["slot"]
    if slot is None:
        raise Refused("retired", "this item is no longer in the game, and can only be sold")
    check_gear(catalog, level_of(catalog, hero), [item.data])
    worn = await game.find_items(hero.id, profile.gear)
    # Retired items come off too, or they could share a slot with this one on their return.
    kept = [other.id for other in worn if appraise(catalog, other)["slot"] not in (slot, None)]
    return await _refit(game, hero, replace(profile, gear=[*kept, item.id]))


async def unequip(game: Game, hero: Player, asked: OneItem) -> Trade:
    await _held_items(game, hero, [asked.item_id])
    profile = profile_of(hero)
    gear = [worn for worn in profile.gear if worn != asked.item_id]
    return await _refit(game, hero, replace(profile, gear=gear))


async def set_talents(game: Game, hero: Player, asked: Talents) -> Trade:
    catalog, profile, talents = game.catalog, profile_of(hero), asked.talents
    check_talents(catalog, class_in_force(catalog, profile), level_of(catalog, hero), talents)
    learned = {name: rank for name, rank in talents.items() if rank}
    return await _refit(game, hero, replace(profile, talents=learned))


async def learn_talent(game: Game, hero: Player, asked: Lesson) -> Trade:
    """One more rank than the hero has now, whatever the asking device last saw."""
    catalog, talent = game.catalog, asked.talent
    talents = loadout_in_force(catalog, profile_of(hero), level_of(catalog, hero), []).talents
    return await set_talents(game, hero, Talents(talents | {talent: talents.get(talent, 0) + 1}))


async def sell(game: Game, hero: Player, asked: Sale) -> Trade:
    items = await spare_items(game, hero, asked.item_ids, "selling it")
    price = sum(label(game.catalog, item)["price"] for item in items)
    return Trade(
        balances={GOLD: price, GOLD_FROM_SALES: price}, spend_items=[item.id for item in items]
    )


def buy_potions(game: Game, hero: Player, asked: Purchase) -> Trade:
    catalog, potion, count = game.catalog, asked.potion, asked.count
    if potion not in catalog.potions:
        raise Refused("invalid", f"the potions are {', '.join(catalog.potions)}")
    price = catalog.potions[potion]["price"] * count
    require_gold(hero, price)
    payment = {GOLD: -price, GOLD_SPENT: price}
    if hero.room_id:
        return Trade(Command("restock", hero.id, {"potions": {potion: count}}), payment)
    if held(hero, potion_balance(potion)) + count > MAX_POTIONS:
        raise Refused("belt_full", f"a belt holds {MAX_POTIONS} potions of each kind")
    return Trade(balances=payment | {potion_balance(potion): count})


def require_gold(hero: Player, price: int) -> None:
    if price > (gold := held(hero, GOLD)):
        raise Refused("not_enough", f"that takes {price:,} gold, and you have {gold:,}")


async def spare_items(game: Game, hero: Player, item_ids: list[str], purpose: str) -> list[Item]:
    items = await _held_items(game, hero, item_ids)
    if not set(profile_of(hero).gear).isdisjoint(item_ids):
        raise Refused("equipped", f"take an item off before {purpose}")
    return items


async def _held_items(game: Game, hero: Player, item_ids: list[str]) -> list[Item]:
    items = await game.find_items(hero.id, item_ids)
    if len(items) != len(set(item_ids)):
        which = "one of those items" if item_ids[1:] else "that item"
        raise Refused("not_found", f"{which} is no longer in the bag")
    return items


async def _refit(game: Game, hero: Player, profile: Profile) -> Trade:
    """Save new talents or gear, and bring them to the fight if there is one."""
    if hero.room_id is None:
        return Trade(profile=profile)
    worn = await game.find_items(hero.id, profile.gear)
    # A room keeps its old catalog if the new one has lost its zone or its monster.
    catalog = (await live_hunt(game, hero.room_id)).catalog
    loadout = loadout_in_force(catalog, profile, level_of(catalog, hero), worn)
    return Trade(Command("loadout", hero.id, loadout.payload()), profile=profile)
