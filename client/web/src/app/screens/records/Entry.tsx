import { dateAndTime } from "../../../language/translate";
import { Picture } from "../../parts/Photos";
import { ReceiptChip, receiptsOf } from "../../parts/Receipts";
import { UrgencyChip } from "../../parts/Urgency";
import { standingAdvice } from "../../state/advice";
import type { Case } from "../../state/case";
import { rules } from "../../state/published";
import { headline } from "../../wording";

/** One check of a case, or with no `index` the whole case, as a row of a list. */
export function Entry({ saved, index, href }: { saved: Case; index?: number; href: string }) {
  const checks = index === undefined ? saved.checks : [saved.checks[index]];
  const last = checks.at(-1)!;
  return (
    <a class="card entry" href={href}>
      <Picture check={checks.findLast(({ photo }) => photo) ?? last} />
      <span>
        <span class="small">{dateAndTime(last.time)}</span>
        {rules.value && <strong>{headline(last, rules.value)}</strong>}
        {rules.value && <UrgencyChip advice={standingAdvice(saved, rules.value, index)} />}
        <span>
          {receiptsOf(checks.map(({ photo }) => photo?.id)).map((receipt) => (
            <ReceiptChip key={receipt.id} receipt={receipt} />
          ))}
        </span>
      </span>
    </a>
  );
}
