/** The large files: models and WebAssembly. They are kept apart from the service worker, which need not wait for them. */

const CACHE = "biteai-models";
const PATIENCE = 300_000;

// Plain HTTP has no cache storage.
const openCache = () => globalThis.caches?.open(CACHE).catch(() => undefined);

export async function download(url: string): Promise<ArrayBuffer> {
  const cache = await openCache();
  const saved = await cache?.match(url);
  if (saved) return saved.arrayBuffer();
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const file = await response.arrayBuffer();
  await cache?.put(url, new Response(file)).catch(() => undefined);
  return file;
}

export async function keepOnly(urls: string[]): Promise<void> {
  const cache = await openCache();
  for (const saved of (await cache?.keys()) ?? []) if (!urls.includes(saved.url)) await cache!.delete(saved);
}
