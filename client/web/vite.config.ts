import { resolve } from "node:path";
import { defineConfig } from "vite";
import { VitePWA } from "vite-plugin-pwa";
import { catalogues, compressedCopies, emergencyFacts } from "./vite.plugins.ts";

const outDir = resolve("../../services/src/biteai/services/web");

export default defineConfig({
  base: "./",
  build: { outDir, emptyOutDir: true, assetsInlineLimit: 0, rollupOptions: { input: ["index.html", "admin.html"] } },
  // The HEIC decoder names these for when it runs under Node.js.
  worker: { rollupOptions: { external: ["fs", "path", "crypto"] } },
  plugins: [
    emergencyFacts(),
    catalogues(),
    VitePWA({
      // A new worker takes over at once, or an installed app that is never closed would never get it.
      registerType: "autoUpdate",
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
        // The page saves the models and their runtime itself, and the HEIC decoder is saved once it is first needed.
        globPatterns: ["index.html", "assets/*.{js,css}"],
        globIgnores: ["assets/heic*", "assets/admin*"],
        runtimeCaching: [
          {
            urlPattern: /\/assets\/(heic|libheif)/,
            handler: "CacheFirst",
            options: { cacheName: "biteai-heic", expiration: { maxEntries: 2 } },
          },
        ],
        ignoreURLParametersMatching: [/./],
        navigateFallback: null,
        skipWaiting: true,
        clientsClaim: true,
        inlineWorkboxRuntime: true,
      },
    }),
    compressedCopies(outDir),
  ],
});
