import { t } from "../../language/translate";
import { Title } from "../../ui/widgets";
import { link } from "../routes";

export function Missing() {
  return (
    <>
      <Title>{t("This check is not here")}</Title>
      <p class="lead">{t("A check is saved only in the browser where it was made, until it is deleted.")}</p>
      <a class="button primary wide" href={link()}>
        {t("New check")}
      </a>
    </>
  );
}
