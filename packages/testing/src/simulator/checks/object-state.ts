// Reads job and quota state from stored objects, using only upstream's API contracts.
import { SIDECAR } from '../cluster/script.js';
import {
  conditionOf,
  hasStopped,
  valueAt,
  type Container,
  type Spec,
  type Stored,
} from '../model/objects.js';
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

const cpusAsked = ({ resources }: Pick<Container, 'resources'>) =>
  cpusIn(resources?.requests?.['cpu'] ?? resources?.limits?.['cpu']);

/** The CPUs that a Pod takes of its Node, but for the container `leftOut`. An injected sidecar takes no quota. */
export function cpusOfPod(spec: Spec = {}, leftOut = SIDECAR): number {
  // A tenant may put null in place of a container.
  const containers = spec.containers?.filter(Boolean) ?? [];
  const initContainers = spec.initContainers?.filter(Boolean) ?? [];
  const lasting = [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy)];
  const running = lasting
    .filter(({ name }) => name !== leftOut)
    .reduce((sum, one) => sum + cpusAsked(one), 0);
  // The Training operator adds this one, so the queue does not charge it.
  const written = initContainers.filter(({ name }) => name !== 'init-pytorch');
  return Math.max(running, cpusAsked(spec), ...written.map(cpusAsked));
}

export function cpusOf({ spec, status }: Stored): number {
  return (spec?.podSets ?? []).reduce((sum, { name, count, template }) => {
    const done = status?.reclaimablePods?.find((one) => one.name === name)?.count ?? 0;
    const assigned = status?.admission?.podSetAssignments?.find((one) => one.name === name);
    const most = assigned?.count ?? count;
    return sum + Math.min(most, count - done) * cpusOfPod(template.spec);
  }, 0);
}

/** The name of the slice that a Workload of an elastic job is to replace. */
export const replacedBy = ({ metadata }: Stored) =>
  metadata.annotations?.['kueue.x-k8s.io/workload-slice-replacement-for']?.split('/')[1];

/** A slice shares its quota and its room with the one that replaces it, and so is left out. */
export function holdingWorkloads(world: World): Stored[] {
  const holding = world.store.list('Workload').filter(holdsQuota);
  return holding.filter(
    ({ metadata }) => !holding.some((other) => replacedBy(other) === metadata.name),
  );
}

/** The slice that a pending one is to replace, if that still holds quota. */
export const runningSliceOf = (world: World, slice: Stored) =>
  holdingWorkloads(world).find(({ metadata }) => metadata.name === replacedBy(slice));

export function usageOf(world: World, queue?: string): number {
  const isOfQueue = ({ status }: Stored) =>
    queue === undefined || status?.admission?.clusterQueue === queue;
  return holdingWorkloads(world)
    .filter(isOfQueue)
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

/** A tenant may have put any text in place of the record. */
export function stallRecordOf({ metadata }: Stored) {
  const text = metadata.annotations?.['stall.headway.dev/record'];
  return JSON.parse(text?.startsWith('{') ? text : '{}') as {
    action?: { take: string; reason: string; at: number };
    stall?: { reported?: boolean };
  };
}
