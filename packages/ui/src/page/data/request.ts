import { KEY_HEADER, type Problem } from '../../protocol.js';

export type Query = Readonly<Record<string, string>>;

/** What is known of something that is asked for again and again. It is empty while it first loads. */
export interface Answer<T> {
  readonly data?: T;
  /** When `data` came. */
  readonly at?: number;
  readonly problem?: Problem;
}

const STORED_KEY = 'headway-key';

class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Moves the key out of the address bar, so that a copied link gives nobody the user's rights. */
export function takeKeyFromLink(): boolean {
  const key = /^#key=([\w-]+)$/.exec(location.hash)?.[1];
  if (!key) return false;
  localStorage.setItem(STORED_KEY, key);
  history.replaceState(null, '', location.pathname + location.search);
  return true;
}

export async function request(path: string, query: Query, init: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query).toString()}`, {
    ...init,
    headers: { [KEY_HEADER]: localStorage.getItem(STORED_KEY) ?? 'none' },
    redirect: 'manual',
  });
  if (response.ok) return response;
  // A login proxy answers in its own way once its session has ended.
  const reply = (await response.json().catch(() => ({}))) as Partial<Problem>;
  if (reply.kind) throw new Refusal(reply as Problem);
  if (response.type === 'opaqueredirect' || [401, 403].includes(response.status))
    throw new Refusal({ kind: 'signedOut', message: 'Reload the page to sign in again.' });
  throw new Error(response.statusText);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return error.problem;
  return { kind: 'disconnected', message: 'The server of this page does not answer.' };
}

/** What was known stays on show through an outage, but not once it is refused or gone. */
export function afterFailure<T>(before: Answer<T> | undefined, error: unknown): Answer<T> {
  const problem = problemOf(error);
  return problem.kind === 'disconnected' ? { ...before, problem } : { problem };
}
