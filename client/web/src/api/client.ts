import createClient from "openapi-fetch";
import type { paths } from "../generated/api";

/** Beside the page, so that the app also works under a proxy's prefix. */
export const SERVICE = new URL(".", location.href).href;

/** The server answered, and said no. Anything else that a call throws means that it was not reached. */
export class Refused extends Error {
  constructor(
    readonly status: number,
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
      throw new Refused(response.status, problem.code, problem.detail);
    },
  });

export const body = async <Body>(call: Promise<{ data?: Body }>): Promise<Body> => (await call).data!;
