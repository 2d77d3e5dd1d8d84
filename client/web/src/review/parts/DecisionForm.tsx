import { useState } from "preact/hooks";
import type { Review } from "../../api/types";
import { settings } from "../session";
import { useKeys } from "../useKeys";
import { className, patternName, type Findings } from "../wording";

const NOT_SKIN = "not_skin";
const LABEL_KEYS = "1234567890";
const PATTERN_KEYS = "zxcvbml";
const SKIN_TONES = [1, 2, 3, 4, 5, 6];

/** A photo that is not skin has no pattern and no skin tone, so choosing one clears the other. */
export function withFindings({ label, pattern, skin_tone }: Findings, change: Findings): Findings {
  if (change.label === NOT_SKIN) return { label: NOT_SKIN };
  const isSkin = change.pattern || change.skin_tone;
  return { label: label === NOT_SKIN && isSkin ? null : label, pattern, skin_tone, ...change };
}

interface Option<Value> {
  value: Value;
  name: string;
  key?: string;
  hint?: string;
}

function Options<Value>(props: { name: string; options: Option<Value>[]; chosen: Value; choose(value: Value): void }) {
  const { name, options, chosen, choose } = props;
  useKeys(Object.fromEntries(options.flatMap(({ key, value }) => (key ? [[key, () => choose(value)]] : []))));
  return options.map((option) => (
    <label key={option.name} class="tick" title={option.hint}>
      <input type="radio" name={name} checked={chosen === option.value} onChange={() => choose(option.value)} />
      <span>{option.name}</span>
      {option.key && <kbd>{option.key.toUpperCase()}</kbd>}
    </label>
  ));
}

interface Props {
  /** A reviewer's, and never the model's guess: a prediction must not become a label by itself. */
  initial?: Findings;
  /** Why nothing can be decided yet. */
  blocked: string | false;
  approve: string;
  reject: string;
  onDecide(review: Review): void;
}

export function DecisionForm({ initial = {}, blocked, approve, reject, onDecide }: Props) {
  const [findings, setFindings] = useState(withFindings(initial, {}));
  const set = (change: Findings) => setFindings((earlier) => withFindings(earlier, change));
  const { label = null, pattern = null, skin_tone = null } = findings;
  const canApprove = !blocked && Boolean(label || pattern);
  const send = (review: Review) => (onDecide(review), setFindings({}));
  const approveNow = () => canApprove && send({ decision: "approve", ...findings });
  const rejectNow = () => blocked || send({ decision: "reject" });
  useKeys({
    a: approveNow,
    r: rejectNow,
    t: () => set({ skin_tone: SKIN_TONES[skin_tone ?? 0] ?? null }),
    escape: () => setFindings({}),
  });

  const { classes, patterns } = settings.value!;
  const unset = { value: null, name: "Not known" };
  const patternOptions = patterns.map(({ id, description }, index) => ({
    value: id,
    name: patternName(id),
    key: PATTERN_KEYS[index],
    hint: description,
  }));
  const labelOptions = [
    ...classes.map(({ id }, index) => ({ value: id, name: className(id), key: LABEL_KEYS[index] })),
    { value: NOT_SKIN, name: className(NOT_SKIN), key: "n" },
  ];
  const toneOptions = SKIN_TONES.map((value) => ({ value, name: String(value) }));
  return (
    <div class="decision">
      <fieldset>
        <legend>Pattern</legend>
        <Options
          name="pattern"
          options={[...patternOptions, unset]}
          chosen={pattern}
          choose={(pattern) => set({ pattern })}
        />
      </fieldset>
      <fieldset>
        <legend>Label</legend>
        <Options name="label" options={[...labelOptions, unset]} chosen={label} choose={(label) => set({ label })} />
      </fieldset>
      <fieldset class="tones">
        <legend>
          Skin tone <span class="small">(Fitzpatrick, lightest first)</span> <kbd>T</kbd>
        </legend>
        <Options
          name="tone"
          options={[...toneOptions, unset]}
          chosen={skin_tone}
          choose={(skin_tone) => set({ skin_tone })}
        />
      </fieldset>
      <div class="actions">
        <button class="button" disabled={Boolean(blocked)} onClick={rejectNow}>
          {reject} <kbd>R</kbd>
        </button>
        <button class="button primary" disabled={!canApprove} onClick={approveNow}>
          {approve} <kbd>A</kbd>
        </button>
      </div>
      <p class="small">{blocked || (canApprove ? "" : "To approve, choose a pattern, a label or both.")}</p>
    </div>
  );
}
