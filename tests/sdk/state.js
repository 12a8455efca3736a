// Scenarios for test_state.py. Most return the callbacks that fired, a list for each patch.

async function watching(t, name, fields) {
  const room = await (await t.client()).create(name);
  await t.until(() => room.state?.round === 0);
  const [$, patches, events] = [t.sdk.getStateCallbacks(room), [], []];
  for (const field of fields) {
    for (const event of ["onAdd", "onRemove"]) {
      $(room.state)[field][event]((item) => events.push(`${field} ${event} ${item.rank ?? item}`), false);
    }
  }
  room.onStateChange(() => events.length && patches.push(events.splice(0).sort()));
  return { room, patches };
}

export async function sorting(t) {
  const { room, patches } = await watching(t, "cards", ["cards"]);
  room.send("sort");
  await t.until(() => room.state.round === 1);
  return { patches, ranks: Array.from(room.state.cards, (card) => card.rank) };
}

export async function reconnecting(t) {
  const { room, patches } = await watching(t, "cards", ["cards", "seats"]);
  room.cut();
  await t.until(() => room.state.round === 1);
  return { patches, cards: room.state.cards.length, seats: room.state.seats.toJSON() };
}

export async function recentFields(t) {
  const { room, patches } = await watching(t, "sparks", ["tags", "sparks"]);
  room.send("play");
  await t.until(() => room.state.sparks.size === 5);
  return { patches, state: room.state.toJSON() };
}

export async function tooOld(t) {
  const { code, message } = await t.failure((await t.client()).create("sparks"));
  return { code, message };
}
