import { TooLarge } from '../input/streams.js';
import { hasCode } from './api-error.js';

interface Page {
  readonly items: readonly unknown[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

export interface PageRequest {
  readonly limit: number;
  readonly continue?: string;
  readonly maxBytes: number;
}

const MAX_PAGE_ITEMS = 500;
/**
 * Bounds a page in bytes, since one object may be 1 MB or more. Parsing takes six times this much
 * memory.
 */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/**
 * Sizes the next page at half the bound. It grows slowly, since the server builds even an abandoned
 * page whole.
 */
function nextLimit(limit: number, bytes: number): number {
  const fitting = Math.floor((limit * MAX_PAGE_BYTES) / 2 / bytes);
  return Math.min(MAX_PAGE_ITEMS, 2 * limit, Math.max(limit, fitting));
}

/**
 * Passes each item of a list to `take`. Resolves to the first page's version, since pages after an
 * expired token are newer and a watch must start from the oldest.
 */
export async function eachListItem(
  fetchPage: (request: PageRequest) => Promise<{ value: unknown; bytes: number }>,
  take: (item: unknown) => void,
): Promise<string> {
  let limit = MAX_PAGE_ITEMS;
  let token: string | undefined;
  let resourceVersion: string | undefined;
  let isTokenRenewed = false;
  for (;;) {
    try {
      // A page of one object needs no bound of ours, as the API server limits its size.
      const maxBytes = limit === 1 ? Infinity : MAX_PAGE_BYTES;
      const { value, bytes } = await fetchPage({ limit, continue: token, maxBytes });
      const { items, metadata } = value as Page;
      for (const item of items ?? []) take(item);
      resourceVersion ??= metadata.resourceVersion;
      if (!metadata.continue) return resourceVersion;
      token = metadata.continue;
      limit = nextLimit(limit, bytes);
      isTokenRenewed = false;
    } catch (error) {
      if (error instanceof TooLarge) limit = Math.ceil(limit / 8);
      // Continue with the new token. Starting over would expire again, and an unpaged list has no
      // bound.
      else if (hasCode(error, 410) && error.continueToken && !isTokenRenewed) {
        token = error.continueToken;
        isTokenRenewed = true;
      } else throw error;
    }
  }
}
