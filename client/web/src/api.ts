import type { components } from "./generated/api";

type Schemas = components["schemas"];
export type Advice = Schemas["Advice"];
export type Candidate = Schemas["Candidate"];
export type Prediction = Schemas["Prediction"];
export type Question = Schemas["Question"];
export type ServedModel = Schemas["ServedModel"];
export type Settings = Schemas["Settings"];
export type Stats = Schemas["Stats"];
export type Submission = Schemas["Submission"];
export type SubmissionPage = Schemas["SubmissionPage"];
export type Tally = Schemas["Tally"];
export type Answers = Record<string, boolean | string>;

/** The server answered, and said no. Anything else thrown by `request` means that it was not reached. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface Options {
  method?: string;
  token?: string;
  json?: unknown;
  form?: FormData;
  headers?: Record<string, string>;
  seconds?: number;
}

export async function request(path: string, options: Options = {}): Promise<Response> {
  const { method, token, json, form, headers, seconds = 20 } = options;
  const response = await fetch(path, {
    method: method ?? (json || form ? "POST" : "GET"),
    body: json ? JSON.stringify(json) : form,
    headers: {
      ...headers,
      ...(json ? { "Content-Type": "application/json" } : {}),
      ...(token ? { Authorization: `Bearer ${token}` } : {}),
    },
    signal: AbortSignal.timeout(seconds * 1000),
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refused(problem.detail ?? `The server answered ${response.status}.`, response.status);
}

export const requestJson = async <Body>(path: string, options?: Options): Promise<Body> =>
  (await request(path, options)).json();

export const explain = (error: unknown): string =>
  error instanceof Refused ? error.message : "The server cannot be reached. Check your connection and try again.";

export const className = (settings: Settings | undefined, id: string): string =>
  settings?.classes.find((known) => known.id === id)?.name ?? id.replaceAll("_", " ");
