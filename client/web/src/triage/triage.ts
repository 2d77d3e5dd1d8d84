/** From answers to facts, to the rules that apply, to what is still worth asking. Mirrors `advice/triage.py`. */
import type { components } from "../generated/api";

type Schemas = components["schemas"];
export type Rulebook = Schemas["Rulebook"];
type Question = Schemas["QuestionGuide"];
type Outcome = Schemas["Rule"] | Schemas["PhotoRule"];
/** Each fact that holds, with the name that `set_by` gives it; null for one that is assumed. */
export type Facts = Map<string, string | null>;

export interface Case {
  answers: Map<string, string>;
  country: string;
  labels: string[];
  pattern?: Schemas["Pattern"] | null;
}

const ROUNDING = 1e-9;
const rank = (urgency: string) => ["self_care", "watch", "doctor_today", "emergency"].indexOf(urgency);
export const holdsOne = (facts: Facts, options: string[]) => !options.length || options.some((fact) => facts.has(fact));
export const isSure = ({ answers }: Case, id: string) => (answers.get(id) ?? "unsure") !== "unsure";

function findInPhoto(photo: Schemas["PhotoCondition"], { labels, pattern }: Case): string[] {
  if ((photo.pattern_read ?? !!pattern) !== !!pattern) return [];
  if (photo.classes.length)
    return labels.slice(0, photo.within_first ?? undefined).filter((label) => photo.classes.includes(label));
  if (!pattern) return [];
  if (photo.least_probability == null) return photo.patterns.filter((id) => id === pattern.id);
  const shares = photo.patterns.map((id) => pattern.probabilities[id] ?? 0);
  const enough = shares.reduce((sum, share) => sum + share) + ROUNDING >= photo.least_probability;
  return enough ? [photo.patterns[shares.indexOf(Math.max(...shares))]] : [];
}

/** An unsure answer takes its stand-in for good. An open one does so only with `assumeOpen`. */
export function gatherFacts(book: Rulebook, asked: Case, assumeOpen: boolean): Facts {
  const facts: Facts = new Map([[`region=${asked.country}`, null]]);
  const add = (id: string, answer: string, cause: string | null) => {
    facts.set(`${id}=${answer}`, cause);
    if (answer !== "yes") return;
    facts.set(id, cause);
    const implied = book.questions[id].implies;
    if (implied && !facts.has(implied)) add(implied, "yes", implied);
  };
  for (const [id, answer] of asked.answers) if (isSure(asked, id)) add(id, answer, id);
  const seen = Object.keys(book.patterns).find((id) => id === asked.pattern?.id);
  for (const { id, if_open, ask_if } of Object.values(book.questions).filter(({ id }) => !isSure(asked, id))) {
    const standIn = id === "pattern" ? seen : if_open;
    if (standIn && (asked.answers.has(id) || assumeOpen) && holdsOne(facts, ask_if))
      add(id, standIn, id === "pattern" ? `photo:${standIn}` : null);
    else if (asked.answers.has(id)) add(id, "unsure", null);
  }
  return facts;
}

/** The rules that apply, most urgent first, each with its causes. */
export function applyRules(book: Rulebook, asked: Case, facts: Facts): { rule: Outcome; causes: string[] }[] {
  const fromAnswers = book.rules
    .filter((rule) => rule.all.every((fact) => facts.has(fact)) && holdsOne(facts, rule.any))
    .map((rule) => ({ rule, causes: [...rule.all, ...rule.any].flatMap((fact) => facts.get(fact) ?? []) }));
  const fromPhoto = book.photo_rules
    .map((rule) => ({ rule, causes: findInPhoto(rule.photo, asked).map((name) => `photo:${name}`) }))
    .filter(({ causes }) => causes.length);
  return [...fromAnswers, ...fromPhoto].sort((a, b) => rank(b.rule.urgency) - rank(a.rule.urgency));
}

export const interview = (book: Rulebook): Question[] =>
  book.screens.flatMap((screen) => screen.questions.map((id) => book.questions[id]));

/** The first screen that could raise the urgency above what is already certain. */
export function nextScreen(book: Rulebook, asked: Case): Schemas["Screen"] | undefined {
  const facts = gatherFacts(book, asked, false);
  const certain = applyRules(book, asked, facts)[0]?.rule.urgency ?? "self_care";
  if (certain === "emergency") return;
  const open = interview(book).filter(({ id }) => !asked.answers.has(id) && !facts.has(id));
  const askable = (ask: string) =>
    open.filter((question) => question.ask === ask && holdsOne(facts, question.ask_if)).map(({ id }) => id);

  // What to ask now so that a fact, or one of several, may come to hold; null if it cannot.
  const toReachOne = (options: string[]): string[] | null => {
    const ways = options.map(toReach).filter((way) => way !== null);
    return !ways.length ? null : ways.every((way) => way.length) ? ways.flat() : [];
  };
  const toReach = (fact: string): string[] | null => {
    if (facts.has(fact)) return [];
    const question = open.find(({ id }) => id === fact.split("=")[0]);
    return !question ? null : holdsOne(facts, question.ask_if) ? [question.id] : toReachOne(question.ask_if);
  };

  const wanted = book.rules
    .filter((rule) => rank(rule.urgency) > rank(certain))
    .map((rule) => [...rule.all.map(toReach), rule.any.length ? toReachOne(rule.any) : []])
    .flatMap((needs) => (needs.includes(null) ? [] : needs.flat()))
    .concat(askable("always"));
  const screen = book.screens.find(({ questions }) => questions.some((id) => wanted.includes(id)));
  const shown = wanted.concat(askable("alongside"));
  return screen && { ...screen, questions: screen.questions.filter((id) => shown.includes(id)) };
}
