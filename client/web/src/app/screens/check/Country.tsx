import { countryName, t } from "../../../language/translate";
import { Title } from "../../../ui/widgets";
import { moveOn, type CheckProps } from "../../flow";
import { CountryPicker, knownSuggestion } from "../../parts/Call";
import { UrgencyBanner } from "../../parts/Urgency";
import { checkLink, go } from "../../routes";
import { country, setCountry } from "../../state/preferences";

export function Country({ id, check, advice }: CheckProps) {
  const offered = country() ?? knownSuggestion();
  const confirm = () => {
    setCountry(offered ?? "");
    if (check.photo && !check.screens.length) go(checkLink(id, "seen"));
    else moveOn(id);
  };
  return (
    <>
      <Title>{t("Which country are you in?")}</Title>
      <p class="lead">{t("It decides which numbers to call, and a few of the questions. You are asked only once.")}</p>
      <button class="button primary wide" onClick={confirm}>
        {offered ? t("Continue with {country}", { country: countryName(offered) }) : t("Continue with no country")}
      </button>
      <CountryPicker label={offered ? t("Another country") : undefined} />
      <UrgencyBanner id={id} advice={advice} />
    </>
  );
}
