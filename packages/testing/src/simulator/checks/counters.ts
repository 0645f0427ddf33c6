// Traces every change and counts the operators' actions, to show what a run has exercised.
import { conditionOf, controllerOf, isMap, kindAndName } from '../model/objects.js';
import type { Change } from '../model/store.js';
import { isJob } from '../scenario/jobs.js';
import type { World } from '../world.js';
import { stallRecordOf, terminalStateOf, waitsOf } from './object-state.js';

const STALL_ACTIONS = ['Report', 'Fail', 'Suspend', 'Retry'].map((action) => `stall: ${action}`);
const WAITS = ['RestartLoop', 'CrashLoop', 'PodNotReady', 'PodStarting', 'SidecarNotEnding'];
export const OUTCOMES = [
  'job ended',
  'preemption',
  'requeue',
  'resize',
  'gate lifted',
  'placed',
  'placed again',
  'evicted for a Node',
  'excess stopped',
  'job restarted',
  'Pod forced',
  'Pod kept for its log',
  ...WAITS.map((reason) => `wait: ${reason}`),
  ...STALL_ACTIONS,
];

function changesBetween(before: unknown, after: unknown, path = ''): string[] {
  if (path.endsWith('resourceVersion') || JSON.stringify(before) === JSON.stringify(after))
    return [];
  if (!isMap(before ?? {}) || !isMap(after))
    return [`${path}=${after === undefined ? '-' : JSON.stringify(after)}`];
  const was = (before ?? {}) as Record<string, unknown>;
  return Object.keys({ ...was, ...after }).flatMap((key) =>
    changesBetween(was[key], after[key], path ? `${path}.${key}` : key),
  );
}

function describe({ before, after, isGone, by }: Change): string {
  if (isGone) return `${by} removes ${kindAndName(after)}`;
  if (before)
    return `${by} changes ${kindAndName(after)}: ${changesBetween(before, after).join(' ')}`;
  return `${by} creates ${kindAndName(after)} ${isJob(after) ? JSON.stringify(after) : ''}`;
}

export function recordChanges(world: World): void {
  world.store.listeners.add((change) => {
    const { before, after, isGone, by } = change;
    if (after.kind === 'Lease' || after.kind === 'Event') return;
    world.note(() => describe(change));
    if (!before) return;
    const eviction = !conditionOf(before, 'Evicted') && conditionOf(after, 'Evicted')?.reason;
    if (eviction === 'Preempted') world.count('preemption');
    if (eviction === 'PodsReadyTimeout') world.count('requeue');
    const isByOperator = !['kubelet', 'scheduler'].includes(by);
    if (isGone && isByOperator && before.metadata.deletionGracePeriodSeconds)
      world.count('Pod forced');
    if (after.kind === 'Pod' && controllerOf(before) && !controllerOf(after))
      world.count('Pod kept for its log');
    if (!isJob(after)) return;

    for (const { reason } of waitsOf(after))
      if (WAITS.includes(reason) && !waitsOf(before).some((one) => one.reason === reason))
        world.count(`wait: ${reason}`);
    if (terminalStateOf(after) && !terminalStateOf(before)) world.count('job ended');
    const [was, is] = [before, after].map(
      (job) =>
        `${Number(job.status?.['restarts'] ?? 0)} ${job.status?.jobDeploymentStatus === 'Retrying'} ${!!conditionOf(job, 'Restarting')}`,
    );
    if (was !== is && !is?.endsWith('0 false false')) world.count('job restarted');
    const old = stallRecordOf(before);
    const { action, stall } = stallRecordOf(after);
    if (action && action.at !== old.action?.at) world.count(`stall: ${action.take}`);
    if (stall?.reported && !old.stall?.reported) world.count('stall: Report');
  });
}
