// Decodes a full state with classes declared on the client, with no handshake, on each generation.
// They are those of mutations.py. Prints the class of each item.
import { createRequire } from "node:module";

const require = createRequire(new URL("../sdk/package.json", import.meta.url));

function classesOfItems(packageName) {
  const { Decoder, Metadata, Schema } = require(packageName);
  class Item extends Schema {}
  class Bag extends Item {}
  class Chest extends Bag {}
  class Player extends Schema {}
  class Shelf extends Schema {}
  Metadata.setFields(Item, { name: "string", weight: "float32", price: "number", note: "string" });
  Metadata.setFields(Bag, { contents: [Item], lining: Item, pocket: Item });
  Metadata.setFields(Chest, { drawers: { map: Item } });
  Metadata.setFields(Player, { held: Item });
  Metadata.setFields(Shelf, { owner: Player, items: [Item] });
  const shelf = new Shelf();
  new Decoder(shelf).decode(Buffer.from(process.argv[2], "hex"));
  return Array.from(shelf.items, (item) => item.constructor.name);
}

console.log(JSON.stringify(["schema-3", "schema-4", "@colyseus/schema"].map(classesOfItems)));
