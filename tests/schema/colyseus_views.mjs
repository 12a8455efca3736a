// Plays stories on the encoder and decoder of @colyseus/schema: see test_views_beside_colyseus.py.
// Reads a list of stories, and writes the names that the client holds after each of their patches.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(new URL("../sdk/package.json", import.meta.url));
const { Decoder, Encoder, Reflection, StateView, schema, t } = require("@colyseus/schema");
console.warn = console.error = () => {};

const holding = (item) => ({ list: t.array(item), dict: t.map(item), one: t.ref(item).optional() });
const Gem = schema({ name: t.string() });
const Pouch = schema({ name: t.string(), ...holding(Gem) });
const Bag = schema({ name: t.string(), ...holding(Pouch) });
const marked = (prefix, ...tag) =>
  Object.entries(holding(Bag)).map(([name, field]) => [`${prefix}_${name}`, field.view(...tag)]);
const Seat = schema({
  name: t.string(),
  ...Object.fromEntries([...marked("private"), ...marked("tagged", 1), ...marked("filtered")]),
  public_list: t.array(Bag),
  pouches: t.array(Pouch).view(),
});
const Table = schema({ seats: t.array(Seat) });
const CLASSES = { s: Seat, b: Bag, p: Pouch, g: Gem };

function play(story) {
  const table = new Table();
  const encoder = new Encoder(table);
  const decoder = new Decoder(Reflection.decode(Reflection.encode(encoder)).state);
  const view = new StateView();
  const objects = { table };
  const named = (name) => (objects[name] ??= new CLASSES[name[0]]({ name }));
  const seen = [];
  const steps = {
    add: (name, tag) => view.add(named(name), tag || undefined),
    remove: (name, tag) => view.remove(named(name), tag || undefined),
    put(name, owner, field) {
      const place = named(owner)[field];
      if (field.endsWith("one")) named(owner)[field] = named(name);
      else if (field.endsWith("dict")) place.set(name, named(name));
      else place.push(named(name));
    },
    take(name, owner, field) {
      const place = named(owner)[field];
      if (field.endsWith("one")) named(owner)[field] = undefined;
      else if (field.endsWith("dict")) place.delete(name);
      else place.splice(place.indexOf(named(name)), 1);
    },
    rename() {
      for (const object of Object.values(objects)) if (object.name) object.name += "x";
    },
    patch() {
      const it = { offset: 0 };
      encoder.encode(it);
      decoder.decode(encoder.encodeView(view, it.offset, it));
      encoder.discardChanges();
      const text = JSON.stringify(decoder.state.toJSON());
      seen.push([...text.matchAll(/"name":"(\w+)"/g)].map((match) => match[1]));
    },
  };
  for (const [verb, ...rest] of story) steps[verb](...rest);
  return seen;
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(play)));
