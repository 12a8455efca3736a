// Prints what Colyseus's own server keeps of each value. The argument lists [options, values].
import { createRequire } from "node:module";

const require = createRequire(new URL("../sdk/package.json", import.meta.url));
const { schema, t } = require("@colyseus/schema");

function kept([options, values]) {
  const Holder = schema({ value: t.quantized(options) });
  return values.map((value) => new Holder({ value }).value);
}

console.log(JSON.stringify(JSON.parse(process.argv[2]).map(kept)));
