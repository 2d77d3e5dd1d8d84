import createClient from "openapi-fetch";
import type { paths } from "../generated/api";

/** Beside the page, so that the app also works under a proxy's prefix. */
export const SERVICE = new URL(".", location.href).href;

/** The server answered, and said no. Anything else that a call throws means that it was not reached. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly headers: Headers,
    /** Absent when a proxy answered in the service's place. */
    readonly code?: string,
    detail = `The server answered ${status}.`,
  ) {
    super(detail);
  }
}

/** A typed client whose calls throw unless they succeed in time. */
export const api = ({ token, seconds = 20 }: { token?: string; seconds?: number } = {}) =>
  createClient<paths>({
    baseUrl: SERVICE,
    headers: { Authorization: token && `Bearer ${token}` },
    async fetch(request) {
      const response = await fetch(request, { signal: AbortSignal.timeout(Math.round(seconds * 1000)) });
      if (response.ok) return response;
      const problem = await response.json().catch(() => ({}));
      throw new Refused(response.status, response.headers, problem.code, problem.detail);
    },
  });

export const body = async <Body>(call: Promise<{ data?: Body }>): Promise<Body> => (await call).data!;

export type WhyNoServer = "unreachable" | "busy" | "rate_limited" | "needs_key" | "failed";

export function explainFailure(error: unknown): WhyNoServer {
  if (!(error instanceof Refused)) return "unreachable";
  if (error.status === 401) return "needs_key";
  if (error.status === 429) return "rate_limited";
  if (error.code === "busy") return "busy";
  // These are a proxy's, when the service behind it is down.
  return !error.code && [502, 503, 504].includes(error.status) ? "unreachable" : "failed";
}
