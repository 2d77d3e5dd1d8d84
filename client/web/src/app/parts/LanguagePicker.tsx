import { LANGUAGES, t } from "../../language/translate";
import { language, setLanguage } from "../state/preferences";

/** Each language under its own name, for someone who cannot read the one that is showing. */
export function LanguagePicker() {
  return (
    <div class="languages" role="group" aria-label={t("Language")}>
      {Object.entries(LANGUAGES).map(([code, name]) => (
        <button key={code} lang={code} aria-pressed={code === language.value} onClick={() => setLanguage(code)}>
          {name}
        </button>
      ))}
    </div>
  );
}
