// Reads job and quota state from stored objects, using only upstream's API contracts.
import { conditionOf, hasStopped, valueAt, type Stored } from '../model/objects.js';
import { QUEUE_LABEL } from '../scenario/jobs.js';
import type { World } from '../world.js';

export const isQueued = ({ metadata }: Stored) => metadata.labels?.[QUEUE_LABEL] !== undefined;

export const isSuspended = ({ spec }: Stored) => (spec?.runPolicy ?? spec)?.suspend === true;

export function terminalStateOf(object: Stored): string | undefined {
  const state = object.status?.jobDeploymentStatus;
  if (object.kind === 'RayJob')
    return state === 'Complete' || state === 'Failed' ? state : undefined;
  return ['Complete', 'Completed', 'Succeeded', 'Failed', 'Finished'].find((type) =>
    conditionOf(object, type),
  );
}

export const holdsQuota = (workload: Stored) =>
  workload.status?.admission !== undefined && !conditionOf(workload, 'Finished');

export const livePodsOf = (world: World, job: Stored) =>
  world.store
    .list('Pod')
    .filter((pod) => !hasStopped(pod) && world.rootOf(pod).metadata.uid === job.metadata.uid);

const cpusIn = (text = '0') =>
  text.endsWith('m') ? Number(text.slice(0, -1)) / 1000 : Number(text);

export function cpusOf({ spec, status }: Stored): number {
  return (spec?.podSets ?? []).reduce((sum, { name, count, template }) => {
    const done = status?.reclaimablePods?.find((one) => one.name === name)?.count ?? 0;
    const each = (template.spec.containers ?? []).map(({ resources }) =>
      cpusIn(resources?.requests?.['cpu']),
    );
    return sum + (count - done) * each.reduce((a, b) => a + b, 0);
  }, 0);
}

export function usageOf(world: World, queue?: string): number {
  const isOfQueue = ({ status }: Stored) =>
    queue === undefined || status?.admission?.clusterQueue === queue;
  return world.store
    .list('Workload')
    .filter((one) => holdsQuota(one) && isOfQueue(one))
    .reduce((sum, one) => sum + cpusOf(one), 0);
}

export function limitsOf(queue: Stored): {
  readonly nominal: number;
  readonly withBorrowing: number;
} {
  const quota = valueAt(queue.spec, ['resourceGroups', 0, 'flavors', 0, 'resources', 0]);
  const { nominalQuota, borrowingLimit = Infinity } = quota as {
    nominalQuota: number;
    borrowingLimit?: number;
  };
  return { nominal: nominalQuota, withBorrowing: nominalQuota + borrowingLimit };
}

/** The waits in an object's annotations, one for each operator. */
export function waitsOf({
  metadata: { annotations = {} },
}: Stored): { readonly reason: string; readonly message: string }[] {
  return Object.entries(annotations)
    .filter(([key, text]) => key.startsWith('waiting.headway.dev/') && text.startsWith('{'))
    .map(([, text]) => JSON.parse(text) as { reason: string; message: string });
}

export const stallRecordOf = ({ metadata }: Stored) =>
  JSON.parse(metadata.annotations?.['stall.headway.dev/record'] ?? '{}') as {
    action?: { take: string; reason: string; at: number };
    stall?: { reported?: boolean };
  };
