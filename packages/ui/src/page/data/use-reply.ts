import { useQuery } from '@tanstack/react-query';
import type { Replies } from '../../protocol.js';
import { afterFailure, request, type Answer, type Query } from './request.js';

const TIMEOUT_MS = 70_000;

/** Asks, and asks again after each pause for as long as the tab is visible. */
export function useReply<Path extends keyof Replies>(
  path: Path,
  query: Query,
  pauseMs: number | ((last: Answer<unknown>) => number),
): Answer<Replies[Path]> {
  const { data = {} } = useQuery({
    queryKey: [path, query],
    // A failure is an answer too, so that it stays on show while the next attempt runs.
    async queryFn({ client, queryKey, signal }): Promise<Answer<Replies[Path]>> {
      try {
        const limited = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
        const response = await request(path, query, { signal: limited });
        return { data: (await response.json()) as Replies[Path], at: Date.now() };
      } catch (error) {
        return afterFailure(client.getQueryData(queryKey), error);
      }
    },
    refetchInterval: ({ state }) =>
      typeof pauseMs === 'number' ? pauseMs : pauseMs(state.data ?? {}),
  });
  return data;
}
