/** `POST /v1/advice` on the device, from the rulebook of `GET /v1/advice/rules`. Mirrors `advice/rules.py`. */
import type { components } from "../generated/api";
import { applyRules, gatherFacts, holdsOne, interview, isSure, nextScreen } from "./triage";
import type { Case, Facts, Rulebook } from "./triage";

export type { Rulebook };
type Schemas = components["schemas"];
/** The language is the rulebook's. */
export type AdviceRequest = Partial<Omit<Schemas["AdviceRequest"], "language">>;

const unique = <Item>(items: Item[]) => [...new Set(items)];

export function advise(book: Rulebook, request: AdviceRequest = {}): Schemas["Advice"] {
  const asked = readCase(book, request);
  const facts = gatherFacts(book, asked, true);
  const applied = applyRules(book, asked, facts);
  const unknown = interview(book).filter(({ id, ask_if }) => !isSure(asked, id) && holdsOne(facts, ask_if));
  const urgency = applied[0]?.rule.urgency ?? (unknown.length ? "watch" : "self_care");
  facts.set(`urgency=${urgency}`, null);
  const deciding = applied.filter(({ rule }) => rule.urgency === urgency);
  const lacking = unknown.some(({ group }) => group === "danger") ? book.unanswered_reason : book.undescribed_reason;

  const lines = book.regions[asked.country]?.lines ?? [];
  const number = lines[0]?.number ?? null;
  const fill = (text: string) => text.replaceAll("{emergency_number}", number ?? book.any_emergency_number);
  const own = [...applied.flatMap(({ rule }) => rule.steps), ...book.general_steps];
  const shown = stepsToShow(book, facts, [own, book.first_aid, book.emergency_signs]);
  const [steps, first_aid, emergency_signs] = shown.map((list) => list.map(({ text }) => fill(text)));
  const guides = asked.labels.map((label) => guideTo(book, label));
  const cited = [...applied.map(({ rule }) => rule), ...shown.flat(), book, ...guides];
  const screen = nextScreen(book, asked);

  return {
    urgency,
    reasons: applied.length
      ? unique(deciding.map(({ rule }) => rule.reason))
      : [unknown.length ? lacking : book.all_clear_reason],
    set_by: unique(deciding.flatMap(({ causes }) => causes)),
    next_step: fill(deciding.find(({ rule }) => rule.next_step)?.rule.next_step ?? book.next_step[urgency]),
    steps,
    first_aid,
    emergency_signs,
    emergency_number: number,
    candidates: asked.labels.map((label) => candidate(book, label, asked.country, facts)),
    sources: unique(cited.flatMap((part) => part.sources ?? [])).map((id) => book.official_sources[id]),
    disclaimer: book.disclaimer,
    next_questions: screen?.questions ?? [],
    next_heading: screen?.heading ?? null,
    help_lines: lines.map((line) => ({ ...line, name: book.help_line_names[line.kind] })),
    language: book.language,
  };
}

/** An answer that the rulebook does not know, perhaps one saved under older rules, is left open. */
function readCase(book: Rulebook, { answers = {}, region, labels = [], photo_pattern }: AdviceRequest): Case {
  const read = new Map<string, string>();
  for (const { id, choices } of Object.values(book.questions)) {
    const answer = answers[id] === true ? "yes" : answers[id] === false ? "no" : answers[id];
    const allowed = choices.length ? choices.map((choice) => choice.id) : ["yes", "no"];
    if (answer && [...allowed, "unsure"].includes(answer)) read.set(id, answer);
  }
  const code = /^([A-Z]{2,3})(-[A-Z0-9]{1,3})?$/.exec(region?.trim().toUpperCase() ?? "")?.[1] ?? "unknown";
  const country = Object.keys(book.regions).find((id) => book.regions[id].aliases.includes(code)) ?? code;
  return { answers: read, country, labels: unique(labels), pattern: photo_pattern };
}

/** Each list without the steps that do not suit these facts, or that a step in any of the lists replaces. */
function stepsToShow(book: Rulebook, facts: Facts, lists: string[][]) {
  const suits = ({ when, unless }: Schemas["Step"]) => holdsOne(facts, when) && !unless.some((fact) => facts.has(fact));
  const suited = lists.map((ids) => unique(ids).filter((id) => suits(book.steps[id])));
  const replaced = suited.flat().flatMap((id) => book.steps[id].replaces);
  return suited.map((ids) => ids.filter((id) => !replaced.includes(id)).map((id) => book.steps[id]));
}

const guideTo = (book: Rulebook, label: string): Partial<Schemas["ClassGuide"]> =>
  Object.hasOwn(book.classes, label) ? book.classes[label] : {};

function candidate(book: Rulebook, label: string, country: string, facts: Facts): Schemas["Candidate"] {
  const guide = guideTo(book, label);
  const { first_aid = [], local_first_aid = {}, watch_for = [], fits = [], does_not_fit = [] } = guide;
  const clue = (fact: string) => {
    const [question, answer] = fact.split("=");
    const { clues, choices } = book.questions[question];
    return {
      question,
      text: clues[answer] ?? choices.find(({ id }) => id === answer)?.text,
      fits: fits.includes(fact),
    };
  };
  return {
    label,
    name: guide.name ?? label.replaceAll("_", " ").replace(/^./u, (first) => first.toUpperCase()),
    looks_like: guide.looks_like ?? null,
    first_aid: facts.has("urgency=emergency") ? [] : [...first_aid, ...(local_first_aid[country] ?? [])],
    watch_for,
    clues: [...fits, ...does_not_fit].filter((fact) => facts.has(fact)).map(clue),
  };
}
