import built from "virtual:emergency";
import { countryName, locale, t } from "../../language/translate";
import { country, setCountry, suggestedCountry } from "../state/preferences";
import { rules } from "../state/published";

const countries = () => Object.keys(rules.value?.regions ?? built.numbers);
const emergencyNumber = (code = "") => rules.value?.regions[code]?.lines[0].number ?? built.numbers[code];
export const knownSuggestion = () => countries().find((code) => code === suggestedCountry());
export const telephone = (number: string) => `tel:${encodeURIComponent(number.replace(/[ -]/g, ""))}`;

/** It names its country, because that may be only the browser's guess, or where the person was last time. */
export function EmergencyCall({ quiet }: { quiet?: boolean }) {
  const code = country() ?? knownSuggestion();
  const number = emergencyNumber(code);
  return number ? (
    <a class={quiet ? "button call quiet" : "button call"} href={telephone(number)}>
      <strong>{quiet ? t("In an emergency, call {number}", { number }) : t("Call {number}", { number })}</strong>{" "}
      <span>{countryName(code!)}</span>
    </a>
  ) : null;
}

export function CountryPicker({ label = t("Country") }: { label?: string }) {
  const named = countries().map((code) => ({ code, name: countryName(code) }));
  named.sort((a, b) => a.name.localeCompare(b.name, locale()));
  const [OTHER, chosen] = ["other", country()];
  return (
    <label class="field">
      {label}
      <select
        value={chosen === undefined ? "" : countries().includes(chosen) ? chosen : OTHER}
        onChange={({ currentTarget: { value } }) => setCountry(value === OTHER ? "" : value)}
      >
        <option value="" disabled>
          {t("Choose a country")}
        </option>
        {named.map(({ code, name }) => (
          <option key={code} value={code}>
            {name}
          </option>
        ))}
        <option value={OTHER}>{t("Somewhere else")}</option>
      </select>
    </label>
  );
}
