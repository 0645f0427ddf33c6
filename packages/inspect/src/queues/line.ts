// A Workload's place in line, from the visibility API, which a user of one namespace may ask.
import type { Workload } from '@headway-k8s/api';
import { isAdmissible, localQueueKey } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import { askAboutLocalQueue } from './visibility.js';

interface Summary {
  readonly items?: readonly {
    readonly metadata: { readonly name: string };
    readonly positionInClusterQueue: number;
  }[];
}

export type Places = ReadonlyMap<Workload, number | undefined>;

const MAX_LISTED = 100_000;

export const mayBeInLine = (workload: Workload): boolean =>
  !!localQueueKey(workload) && isAdmissible(workload);

async function lineOf(connection: Connection, { metadata: { namespace }, spec }: Workload) {
  const queue = { namespace, name: spec?.queueName ?? '' };
  const subresource = `pendingworkloads?limit=${MAX_LISTED}`;
  const summary = (await askAboutLocalQueue(connection, queue, subresource)) as Summary | undefined;
  return new Map(summary?.items?.map((one) => [one.metadata.name, one.positionInClusterQueue + 1]));
}

/**
 * Counts from 1, with one request for each LocalQueue. A Workload has no place if it is not in line,
 * or if the API is absent or refuses.
 */
export async function placesInLine(
  connection: Connection,
  workloads: readonly Workload[],
): Promise<Places> {
  const lines = new Map<string | undefined, ReturnType<typeof lineOf>>();
  const places = workloads.filter(mayBeInLine).map(async (workload) => {
    const key = localQueueKey(workload);
    const line = lines.get(key) ?? lineOf(connection, workload);
    lines.set(key, line);
    return [workload, (await line).get(workload.metadata.name)] as const;
  });
  return new Map(await Promise.all(places));
}
