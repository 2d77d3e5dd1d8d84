import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { po } from "gettext-parser";
import { parse } from "smol-toml";
import type { Plugin } from "vite";

// Quality 11 saves a little more of the runtime, and takes twice as long to build.
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 10, [constants.BROTLI_PARAM_LGWIN]: 24 } };
const ADVICE = "../../shared/src/biteai/shared/advice";
const adviceData = (name: string): any => parse(readFileSync(`${ADVICE}/data/${name}.toml`, "utf8"));

function emergencySigns(): string[] {
  const { emergency_signs, steps } = adviceData("steps");
  return emergency_signs.map((id: string) => steps[id].text);
}

/** The emergency signs and numbers, from the advice's own files, for when the rules or even the script cannot load. */
export function emergencyFacts(): Plugin {
  const id = "virtual:emergency";
  const escape = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const items = () => emergencySigns().map((sign) => `<li>${escape(sign)}</li>`);
  return {
    name: "emergency-facts",
    transformIndexHtml: (html) => html.replace("<!-- emergency signs -->", items().join("")),
    resolveId: (wanted) => (wanted === id ? id : undefined),
    load(wanted) {
      if (wanted !== id) return;
      const regions = Object.entries<any>(adviceData("regions").regions);
      const numbers = Object.fromEntries(regions.map(([code, { lines }]) => [code, lines[0].number]));
      return `export default ${JSON.stringify({ signs: emergencySigns(), numbers })}`;
    },
  };
}

export function readCatalogue(path: string): Record<string, string> {
  const entries = Object.values(po.parse(readFileSync(path)).translations[""]).filter(({ msgid }) => msgid);
  return Object.fromEntries(entries.map(({ msgid, msgstr }) => [msgid, msgstr[0]]));
}

/** Imports a `.po` file as its messages, with the advice's translation of the emergency signs. */
export function catalogues(): Plugin {
  return {
    name: "catalogues",
    load(path) {
      if (!path.endsWith(".po")) return;
      const advice = readCatalogue(`${ADVICE}/locales/${basename(path, ".po")}/LC_MESSAGES/advice.po`);
      const signs = Object.fromEntries(emergencySigns().map((sign) => [sign, advice[sign]]));
      return { code: `export default ${JSON.stringify({ ...signs, ...readCatalogue(path) })}`, moduleType: "js" };
    },
  };
}

/** The server sends these copies. Compressing the 14 MB runtime for each visitor would stall it. */
export function compressedCopies(outDir: string): Plugin {
  const handler = () => {
    for (const file of readdirSync(outDir, { recursive: true, withFileTypes: true })) {
      const path = join(file.parentPath, file.name);
      if (!file.isFile() || /\.(gz|br)$/.test(path)) continue;
      const content = readFileSync(path);
      writeFileSync(`${path}.gz`, gzipSync(content));
      if (path.endsWith(".wasm")) writeFileSync(`${path}.br`, brotliCompressSync(content, BROTLI));
    }
  };
  return {
    name: "compressed-copies",
    apply: "build",
    enforce: "post",
    closeBundle: { order: "post", sequential: true, handler },
  };
}
