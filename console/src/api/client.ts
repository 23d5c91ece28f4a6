// Requests to the admin API, typed by openapi.yaml.
import { saved } from "../state/saved";
import { Store } from "../state/store";
import { queryString } from "../text/query";
import type { paths } from "./schema";
import type { Problem, User } from "./types";

type Method = "get" | "post" | "put" | "delete";
type Json<T> = { content: { "application/json": T } };
type PathWith<M extends Method> = {
  [P in keyof paths]: paths[P][M] extends undefined ? never : P;
}[keyof paths];
type Input<Operation> = { signal?: AbortSignal; csrf?: string } & (Operation extends { parameters: infer P }
  ? P
  : never) &
  (Operation extends { requestBody: Json<infer Body> } ? { body: Body } : unknown);
type Output<Operation> = Operation extends { responses: { 200: Json<infer T> } } ? T : never;

interface Parts {
  path?: Record<string, string>;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  signal?: AbortSignal;
  csrf?: string;
}

class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof ApiError && statuses.includes(error.status);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** This tab's own copy. After a sign-in in another tab it is refused, so no tab acts under a name that it does not show. */
export const csrf = new Store<string | undefined>(undefined);
/** That of the browser's latest sign-in, which goes with the cookie that all its tabs share. */
export const sharedCsrf = saved("csrf");
export const signedIn = new Store<User | undefined>(undefined);

async function send(
  method: Method,
  template: string,
  { path, query = {}, body, signal, csrf: token = csrf.value }: Parts,
) {
  const route = template.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(path?.[name] ?? ""));
  const headers = new Headers();
  if (token) headers.set("X-CSRF-Token", token);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const response = await fetch(`api${route}${queryString(query)}`, {
    method: method.toUpperCase(),
    headers,
    body: JSON.stringify(body),
    cache: "no-store",
    signal,
  }).catch(() => {
    throw new ApiError(0, "callgate does not answer.");
  });
  if (response.ok) return (await response.json()) as unknown;

  if (response.status === 401 && token === csrf.value && token === sharedCsrf.get()) signedIn.set(undefined);
  // A proxy in between may answer with a page of its own.
  const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
  throw new ApiError(response.status, problem?.error ?? `The answer was HTTP ${response.status}.`);
}

export function api<M extends Method, P extends PathWith<M>>(method: M, path: P, input: Input<paths[P][M]>) {
  return send(method, path, input as Parts) as Promise<Output<paths[P][M]>>;
}
