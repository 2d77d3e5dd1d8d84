import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "smol-toml";
import { defineConfig, type Plugin } from "vite";
import { VitePWA } from "vite-plugin-pwa";

const outDir = resolve("../../services/src/biteai/services/web");

/** Writes the emergency signs into the HTML itself, so that they show even if nothing else loads. */
function emergencySigns(): Plugin {
  const advice = parse(readFileSync("../../shared/src/biteai/shared/advice/data/steps.toml", "utf8"));
  const escape = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const steps = advice.steps as Record<string, { text: string }>;
  const items = (advice.emergency_signs as string[]).map((id) => `<li>${escape(steps[id].text)}</li>`).join("");
  return { name: "emergency-signs", transformIndexHtml: (html) => html.replace("<!-- emergency signs -->", items) };
}

/** The server sends these copies. Compressing the 14 MB runtime for each visitor would stall it. */
function compressedCopies(): Plugin {
  const handler = () => {
    for (const file of readdirSync(outDir, { recursive: true, withFileTypes: true })) {
      const path = join(file.parentPath, file.name);
      if (file.isFile() && !path.endsWith(".gz")) writeFileSync(`${path}.gz`, gzipSync(readFileSync(path)));
    }
  };
  return {
    name: "compressed-copies",
    apply: "build",
    enforce: "post",
    closeBundle: { order: "post", sequential: true, handler },
  };
}

export default defineConfig({
  base: "./",
  build: { outDir, emptyOutDir: true, assetsInlineLimit: 0, rollupOptions: { input: ["index.html", "admin.html"] } },
  plugins: [
    emergencySigns(),
    VitePWA({
      injectRegister: false,
      manifest: {
        name: "BiteAI",
        short_name: "BiteAI",
        description: "What probably bit you, and what to do next.",
        theme_color: "#0f766e",
        background_color: "#f5f8f7",
        icons: [{ src: "icon.svg", sizes: "any", type: "image/svg+xml" }],
      },
      workbox: {
        globPatterns: ["index.html", "assets/*.{js,css}"],
        navigateFallback: null,
        clientsClaim: true,
        inlineWorkboxRuntime: true,
      },
    }),
    compressedCopies(),
  ],
});
