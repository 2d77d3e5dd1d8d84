import { useEffect, useState } from "preact/hooks";
import { explainFailure } from "../../../api/client";
import { t } from "../../../language/translate";
import { Notice, Title } from "../../../ui/widgets";
import { isGone } from "../../donations/receipts";
import type { CheckProps } from "../../flow";
import { Picture } from "../../parts/Photos";
import { ReceiptCard, receiptsOf } from "../../parts/Receipts";
import { UrgencyBanner } from "../../parts/Urgency";
import { checkLink } from "../../routes";
import type { Photo } from "../../state/case";
import { loadPhoto } from "../../state/photos";
import { country } from "../../state/preferences";
import { refreshSettings, settings } from "../../state/published";
import { className, whyNoServer } from "../../wording";

type Props = CheckProps & { photo: Photo };

export function Donate(props: Props) {
  const [problem, setProblem] = useState("");
  const receipts = receiptsOf([props.photo.id]);
  const donated = receipts.some((receipt) => !receipt.byPolicy && !isGone(receipt));
  const accepting = settings.value?.upload.keep !== "none";
  useEffect(() => void refreshSettings().catch(() => undefined), []);
  useEffect(() => scrollTo(0, 0), [problem, donated]);
  return (
    <>
      <Title>{receipts.length ? t("This photo on the server") : t("Donate this photo")}</Title>
      <Notice>{accepting ? problem : t("This server is not taking photos.")}</Notice>
      {receipts.map((receipt) => (
        <ReceiptCard key={receipt.id} receipt={receipt} />
      ))}
      {accepting && !donated && props.photo.outcome?.reading && <DonationForm {...props} onProblem={setProblem} />}
      <a class="button wide" href={checkLink(props.id)}>
        {t("Back to the result")}
      </a>
      <UrgencyBanner id={props.id} advice={props.advice} />
    </>
  );
}

function DonationForm({ check, rules, photo, onProblem }: Props & { onProblem(problem: string): void }) {
  const [agreed, setAgreed] = useState(false);
  const [busy, setBusy] = useState(false);

  const donate = async (chosen: Record<string, string>) => {
    const { store_id: storeId } = await refreshSettings();
    const { prepareKeptUpload } = await import("../../donations/upload");
    const file = await loadPhoto(photo.id);
    if (!storeId) return onProblem(`${t("The server cannot keep photos just now.")} ${t("Nothing was sent.")}`);
    const fields = {
      ...chosen,
      contribute: true,
      told_keep: "consented",
      skip_gate: photo.skipGate,
      region: country(),
    };
    const upload = file && (await prepareKeptUpload(file, photo.id, storeId, fields).catch(() => undefined));
    if (!upload)
      return onProblem(
        `${t("This browser did not save the photo, or the means to withdraw it.")} ${t("Nothing was sent.")}`,
      );
    await upload().catch((error) => onProblem(whyNoServer(explainFailure(error))));
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setBusy(true);
    onProblem("");
    donate(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>)
      .catch((error) => onProblem(`${whyNoServer(explainFailure(error))} ${t("Nothing was sent.")}`))
      .finally(() => setBusy(false));
  };

  return (
    <form onSubmit={submit}>
      <div class="beside">
        <Picture check={check} />
        <p>
          {t(
            "A reviewer will see it, and it may train the next model. Your answers are not sent. You can withdraw it later.",
          )}
        </p>
      </div>
      <label class="field">
        {t("What do you think it is?")}
        <select name="suggested_label">
          <option value="">{t("Not sure")}</option>
          {settings.value?.classes.map(({ id }) => (
            <option key={id} value={id}>
              {className(rules, id)}
            </option>
          ))}
        </select>
      </label>
      <label class="field">
        {t("How do you know?")}
        <select name="how_known">
          <option value="">{t("Not saying")}</option>
          <option value="saw_it">{t("I saw it bite")}</option>
          <option value="clinician">{t("A clinician said so")}</option>
          <option value="guess">{t("It is a guess")}</option>
        </select>
      </label>
      <label class="tick consent">
        <input type="checkbox" checked={agreed} onChange={() => setAgreed(!agreed)} />
        {t("The server may keep this photo")}
      </label>
      <button class="button primary wide" disabled={!agreed || busy}>
        {t("Donate")}
      </button>
    </form>
  );
}
