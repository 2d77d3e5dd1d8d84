import { computed } from "@preact/signals";
import { isLanguage, type Language } from "../../language/translate";
import { randomHex, read, write } from "./storage";

/** Undefined until the person has been asked, and empty for a country that the advice does not know. */
export const country = (): string | undefined => read<string>("country");
export const setCountry = (code: string): void => void write("country", code);

/** Only ever offered: a browser set to American English may be anywhere. */
export const suggestedCountry = (): string | undefined => navigator.language.match(/-([A-Z]{2})\b/)?.[1];

export const language = computed(
  (): Language =>
    [read<string>("language"), ...navigator.languages].map((tag) => tag?.split("-")[0]).find(isLanguage) ?? "en",
);
export const setLanguage = (code: string): void => void write("language", code);

export function installId(): string {
  if (!read("install-id")) write("install-id", randomHex(16));
  return read<string>("install-id")!;
}
