import type { Refusal } from '../decision/view.js';
import { oneLine } from '../input/user-error.js';
import type { FieldError } from '../objects/field-errors.js';

export interface Status {
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly metadata?: { readonly continue?: string };
  readonly details?: {
    readonly causes?: readonly { reason?: string; field?: string; message?: string }[];
  };
}

/** An error response from the API server. */
export class ApiError extends Error implements Refusal {
  readonly reason: string;
  readonly causes: readonly FieldError[];

  constructor(
    readonly code: number,
    private readonly status: Status,
    readonly retryAfterMs?: number,
  ) {
    super(status.message ?? `the server answered ${code}`);
    this.reason = status.reason ?? '';
    const causes = status.details?.causes ?? [];
    this.causes = causes.map(({ field = '', message = '' }) => ({ field, message }));
  }

  static fromReply(code: number, body: string, retryAfter: string | undefined): ApiError {
    const retryAfterMs =
      retryAfter && /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : undefined;
    try {
      return new ApiError(code, { ...(JSON.parse(body) as Status) }, retryAfterMs);
    } catch {
      // A proxy, or a path that nothing serves, answers in plain text.
      return new ApiError(
        code,
        { message: `${code} ${oneLine(body.slice(0, 200))}` },
        retryAfterMs,
      );
    }
  }

  /** After a 410 for one page of a list, the token that gives the rest at the latest version. */
  get continueToken(): string | undefined {
    return this.status.metadata?.continue;
  }

  hasCause(reason: string): boolean {
    return this.status.details?.causes?.some((cause) => cause.reason === reason) ?? false;
  }
}

/** No answer came, so a write may or may not have happened. */
export class NoAnswer extends Error {}

export function hasCode(error: unknown, ...codes: readonly number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}
