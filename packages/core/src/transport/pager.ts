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
/** One object may be 1 MB or more, so a count alone does not bound a page. Parsing takes six times this. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** Aims at half of the bound, and grows slowly, as the server builds even an abandoned page whole. */
function nextLimit(limit: number, bytes: number): number {
  const fitting = Math.floor((limit * MAX_PAGE_BYTES) / 2 / bytes);
  return Math.min(MAX_PAGE_ITEMS, 2 * limit, Math.max(limit, fitting));
}

/**
 * Gives each item of a list to `take`. Resolves to the first page's version: pages after an expired
 * token are newer, and only a watch from the oldest version misses nothing.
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
      // The API server bounds a single object.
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
      // A list that began again would expire again, and an unpaged one has no bound.
      else if (hasCode(error, 410) && error.continueToken && !isTokenRenewed) {
        token = error.continueToken;
        isTokenRenewed = true;
      } else throw error;
    }
  }
}
