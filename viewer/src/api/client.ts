import { currentToken } from "./token";
import type { Change, End } from "./types";

const MOST_ATTEMPTS = 2;

type Value = string | number | boolean;
export type Params = Record<string, Value | readonly Value[] | null | undefined>;

interface Problem {
  detail?: string;
  suggestions?: string[];
  /** Given if the suggestions are its columns. */
  asset?: End;
  candidates?: End[];
  /** The note that a save would have replaced. */
  note?: string | null;
  note_withheld?: boolean;
  /** Why an edge is gone, and its new id if it is back. */
  deletion?: Change;
  returned_as?: number | null;
}

/** `status` is 0 when the server did not answer. */
export class ApiError extends Error {
  readonly status: number;
  readonly problem: Problem;
  readonly suggestions: string[];
  readonly candidates: End[];

  constructor(status: number, problem: Problem) {
    super(problem.detail ?? `The server answered with status ${status}.`);
    this.status = status;
    this.problem = problem;
    this.suggestions = problem.suggestions ?? [];
    this.candidates = problem.candidates ?? [];
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

interface Options {
  method?: string;
  params?: Params;
  body?: unknown;
  token?: string | null;
}

export async function request(path: string, options: Options = {}): Promise<Response> {
  const { method = "GET", params = {}, body, token = currentToken() } = options;
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const sent = { method, headers, body: JSON.stringify(body) };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`api/v1${path}${queryString(params)}`, sent).catch(() => {
      throw new ApiError(0, { detail: "The server did not answer. Check that it is running." });
    });
    if (response.ok) return response;
    // A busy server says when to ask again. A change is sent once, as it may have been made.
    const seconds = response.status === 503 ? Number(response.headers.get("Retry-After")) : 0;
    if (!seconds || method !== "GET" || attempt === MOST_ATTEMPTS) {
      throw new ApiError(response.status, (await response.json().catch(() => ({}))) as Problem);
    }
    await new Promise((resume) => setTimeout(resume, seconds * 1000));
  }
}

export async function get<T>(path: string, params?: Params): Promise<T> {
  return (await (await request(path, { params })).json()) as T;
}

function queryString(params: Params): string {
  const query = new URLSearchParams();
  for (const [key, given] of Object.entries(params)) {
    for (const value of [given ?? []].flat()) {
      if (value !== "") query.append(key, String(value));
    }
  }
  return query.size ? `?${query}` : "";
}
