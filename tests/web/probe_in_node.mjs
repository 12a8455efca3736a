// node probe_in_node.mjs ARCHIVE LIBRARY: the probe's hash under Pyodide, from the files that pages get.

import { readFileSync } from "node:fs";

import { loadPyodide } from "../../web/node_modules/pyodide/pyodide.mjs";

const pyodide = await loadPyodide({ stdLibURL: process.argv[3] });
pyodide.unpackArchive(new Uint8Array(readFileSync(process.argv[2])), "zip");
console.log(pyodide.runPython("from relica.games.hunt import probe; probe(engine='reference')"));
