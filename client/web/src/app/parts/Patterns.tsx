import type { ComponentChildren } from "preact";
import type { Rulebook } from "../../triage";

const bump = (x: number, y: number, size: number) => (
  <>
    <circle cx={x} cy={y} r={size * 2} class="flush" />
    <circle cx={x} cy={y} r={size} class="mark" />
  </>
);

const MARKS: Record<string, () => ComponentChildren> = {
  bump: () => bump(32, 32, 5),
  spots: () => [
    bump(17, 21, 2.6),
    bump(31, 16, 2),
    bump(46, 25, 2.8),
    bump(28, 34, 2.8),
    bump(18, 47, 2),
    bump(42, 46, 2.5),
  ],
  patch: () => (
    <>
      <path d="M32 7c14-1 25 9 25 24S47 58 31 57 7 46 7 32 18 8 32 7Z" class="flush" />
      <ellipse cx="32" cy="32" rx="21" ry="20" class="ring" />
      <circle cx="32" cy="32" r="4" class="mark" />
    </>
  ),
  sore: () => (
    <>
      <circle cx="32" cy="32" r="21" class="flush" />
      <path
        d="m30 18 9 2 7 8-2 10-7 8-11-1-8-8 2-12Z"
        class="mark"
        stroke="#f3dfa2"
        stroke-width="2.5"
        stroke-linejoin="round"
      />
      <path d="m31 26 6 2 1 7-6 3-6-5Z" class="dark" />
    </>
  ),
  bug: () => (
    <>
      <path
        d="m27 27-7-6-1-7m7 17-9-3-4-5m13 12-9 2-4 5m14-3-6 7v7m16-26 7-6 1-7m-7 17 9-3 4-5M38 35l9 2 4 5m-14-3 6 7v7"
        class="legs"
      />
      <ellipse cx="32" cy="35" rx="8.5" ry="11" class="dark" />
      <circle cx="32" cy="22" r="3.5" class="dark" />
    </>
  ),
  other: () => (
    <>
      <path d="M22 22c4-6 11-2 16-2s9 6 7 11 2 9-4 13-9-1-14 0-10-5-8-10 0-8 3-12Z" fill="#6b4226" />
      <path d="M30 27c4-2 9 0 9 4s-2 8-7 7-6-9-2-11Z" class="dark" />
    </>
  ),
};

/** On a lighter and a darker skin at once, since a mark looks different on each. */
export function Drawing({ pattern }: { pattern: string }) {
  return (
    <svg class="drawing" viewBox="0 0 64 64" aria-hidden="true">
      <rect width="64" height="64" fill="#ecc3a3" />
      <path d="M64 0v64H0Z" fill="#a9734f" />
      {MARKS[pattern]?.()}
    </svg>
  );
}

interface Props {
  rules: Rulebook;
  chosen?: boolean | string;
  without?: string;
  onChoose(pattern: string): void;
}

export function PatternChoices({ rules, chosen, without, onChoose }: Props) {
  const patterns = Object.entries(rules.patterns).filter(([id]) => id !== without);
  return (
    <div class="choices">
      {patterns.map(([id, { name, description }]) => (
        <button key={id} class="choice" aria-pressed={chosen === id} onClick={() => onChoose(id)}>
          <Drawing pattern={id} />
          <span>
            <strong>{name}</strong> <span class="small">{description}</span>
          </span>
        </button>
      ))}
    </div>
  );
}
