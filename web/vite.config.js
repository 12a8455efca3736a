// Builds every page into the Python package. `PAGE=probe npm run build` builds one and keeps the rest.

import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import { build, defineConfig } from "vite";

const ROOT = import.meta.dirname;
const STATIC = join(ROOT, "../relica/server/static");
const CLIENT = join(ROOT, "client/src/index.ts");
const PYODIDE = join(ROOT, "node_modules/pyodide");
const COPIED_FILES = ["pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"];
const PYODIDE_FOLDER = `pyodide-${JSON.parse(readFileSync(join(PYODIDE, "package.json"))).version}`;
// Vite's own list of licences leaves out workers and copied files.
const PYODIDE_NOTICE = `assets/${PYODIDE_FOLDER} is Pyodide, under the MPL-2.0. It holds CPython, under
the PSF licence. It is unchanged, but that some modules in python_stdlib.zip are compiled to bytecode.
Source and licence texts: https://github.com/pyodide/pyodide
`;

/** `index.html` is the page "index", and `NAME/index.html` is the page NAME. */
function findPages() {
  const entries = [["index", "."], ...readdirSync(ROOT).map((name) => [name, name])];
  const pages = entries.map(([name, folder]) => [name, join(ROOT, folder, "index.html")]);
  return Object.fromEntries(pages.filter(([, file]) => existsSync(file)));
}

function choosePages(wanted) {
  const pages = findPages();
  if (!wanted) return pages;
  if (!pages[wanted]) throw new Error(`there is no page ${wanted}; try ${Object.keys(pages)}`);
  return { [wanted]: pages[wanted] };
}

/** Pages are served at `/NAME`, beside `/assets/`. The operator's claims no path outside its own. */
function renderBuiltUrl(file, { hostId, hostType }) {
  if (hostType !== "html") return { relative: true };
  return hostId.startsWith("operator/") ? `operator/${file}` : file;
}

async function pyodideFiles() {
  const script = readFileSync(join(ROOT, "precompile.py"), "utf8");
  const library = (await loadPyodide()).runPython(`${script}\nprecompiled_library()`).toJs();
  const copies = COPIED_FILES.map((name) => [name, readFileSync(join(PYODIDE, name))]);
  return [...copies, ["python_stdlib.zip", library]];
}

function pyodideRuntime(files) {
  return {
    name: "pyodide-runtime",
    generateBundle() {
      for (const [name, source] of files) {
        this.emitFile({ type: "asset", fileName: `assets/${PYODIDE_FOLDER}/${name}`, source });
      }
      this.emitFile({ type: "asset", fileName: "licenses-pyodide.md", source: PYODIDE_NOTICE });
    },
  };
}

/** aiohttp sends `NAME.gz` in place of `NAME` to a browser that accepts it. */
function precompress() {
  return {
    name: "precompress",
    writeBundle({ dir }, bundle) {
      for (const name of Object.keys(bundle).filter((file) =>
        /\.(m?js|css|json|wasm)$/.test(file),
      )) {
        writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name))));
      }
    },
  };
}

/** The client package as one file with the SDK inside, for games' pages that have no bundler. */
function standaloneClient() {
  const licences = "relica-client.licenses.md";
  const output = {
    entryFileNames: "relica-client.js",
    postBanner: `/* Relica's client, with the Colyseus SDK. Their licences are in ${licences}. */`,
  };
  const options = {
    outDir: STATIC,
    emptyOutDir: false,
    license: { fileName: licences },
    rolldownOptions: { input: CLIENT, preserveEntrySignatures: "strict", output },
  };
  return {
    name: "standalone-client",
    async writeBundle() {
      await build({ configFile: false, logLevel: "warn", plugins: [precompress()], build: options });
    },
  };
}

const runtime = process.env.VITEST ? [] : await pyodideFiles();
const pyodideBytes = runtime.map(([name, source]) => [name, source.length]);

export default defineConfig({
  base: "./",
  publicDir: false,
  resolve: { alias: { "relica-client": CLIENT } },
  define: { PYODIDE: { folder: PYODIDE_FOLDER, bytes: Object.fromEntries(pyodideBytes) } },
  plugins: [pyodideRuntime(runtime), precompress(), standaloneClient()],
  experimental: { renderBuiltUrl },
  // Pyodide imports these only when it runs under Node.
  worker: { format: "es", rolldownOptions: { external: [/^node:/, "ws"] } },
  build: {
    outDir: STATIC,
    emptyOutDir: !process.env.PAGE,
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
    rolldownOptions: { input: choosePages(process.env.PAGE), checks: { bundlerTimings: false } },
  },
});
