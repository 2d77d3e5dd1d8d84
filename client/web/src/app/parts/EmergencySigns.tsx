import built from "virtual:emergency";
import { t, translated } from "../../language/translate";
import { advise } from "../../triage";
import { List } from "../../ui/widgets";
import { country } from "../state/preferences";
import { rules } from "../state/published";

export function EmergencySigns() {
  const signs = rules.value ? advise(rules.value, { region: country() }).emergency_signs : built.signs.map(translated);
  return (
    <section class="card signs">
      <h2>{t("Call emergency services now for")}</h2>
      <List items={signs} />
    </section>
  );
}
