// A Workload's place in line, from the visibility API, which a user of one namespace may ask.
import { VISIBILITY_GROUP, type Workload } from '@headway-k8s/api';
import { isAdmissible } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';

interface Summary {
  readonly items?: readonly {
    readonly metadata: { readonly name: string };
    readonly positionInClusterQueue: number;
  }[];
}

const MAX_LISTED = 100_000;

/** Counts from 1. Undefined if it is not in line, or if the API is absent or refuses. */
export async function placeInLine(
  { client, discovery }: Connection,
  workload: Workload,
): Promise<number | undefined> {
  const { metadata, spec } = workload;
  const [served] = discovery.kindsIn(VISIBILITY_GROUP);
  if (!served || !spec?.queueName || !isAdmissible(workload)) return undefined;
  const queue = `namespaces/${encodeURIComponent(metadata.namespace ?? '')}/localqueues/${encodeURIComponent(spec.queueName)}`;
  const path = `/apis/${VISIBILITY_GROUP}/${served.version}/${queue}/pendingworkloads?limit=${MAX_LISTED}`;
  const summary = (await client.request(path).catch(() => undefined)) as Summary | undefined;
  const own = summary?.items?.find((item) => item.metadata.name === metadata.name);
  return own && own.positionInClusterQueue + 1;
}
