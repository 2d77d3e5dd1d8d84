/** The app's own words, on gettext catalogues. The advice comes translated with its rules. */
import { signal } from "@preact/signals";

export const LANGUAGES = { en: "English", es: "Español", pt: "Português" };
export type Language = keyof typeof LANGUAGES;
export const isLanguage = (code?: string): code is Language => !!code && Object.hasOwn(LANGUAGES, code);

const catalogues = import.meta.glob<Record<string, string>>("./*.po", { import: "default" });
const shown = signal({ language: "en" as Language, messages: {} as Record<string, string> });

export async function switchLanguage(language: Language): Promise<void> {
  shown.value = { language, messages: (await catalogues[`./${language}.po`]?.()) ?? {} };
  document.documentElement.lang = language;
}

/** Give it a literal, so that the catalogues' test can find it. Each `{name}` is filled from `values`. */
export const t = (text: string, values: Record<string, string | number> = {}): string =>
  translated(text).replace(/\{(\w+)\}/g, (_, name) => String(values[name]));

export const translated = (text: string): string => shown.value.messages[text] ?? text;

/** The browser's own variety of the language, such as `en-GB`, if it names one. */
export const locale = (): string =>
  navigator.languages.find((tag) => tag.startsWith(shown.value.language)) ?? shown.value.language;

export const dateAndTime = (time: number | string): string =>
  new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });

export const countryName = (code: string): string => new Intl.DisplayNames(locale(), { type: "region" }).of(code)!;
