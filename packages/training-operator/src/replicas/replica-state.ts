import type { Pod, View } from '@headway-k8s/core';
import type { Framework } from '../spec/framework.js';
import type { Group, Job, Replica } from '../spec/job.js';
import { podState, type PodState } from './pod-state.js';
import type { JobRecord } from './record.js';

/** One replica, as it stands. */
export interface Slot extends Replica {
  readonly name: string;
  readonly pod: Pod | undefined;
  readonly state: PodState;
  /** Whether the job's success depends on it. */
  readonly decides: boolean;
  /**
   * - `counted`: its Pod has failed or gone, that is in the record, and it is to be replaced.
   * - `new`: the same, but not in the record yet.
   * - `final`: its Pod has failed, and its policy is not to replace it.
   */
  readonly failure?: 'counted' | 'new' | 'final';
}

/** The lowest exit code that means a signal. */
const SIGNALLED = 128;

function isReplaced(
  { replacesOnlyOnExitCode }: Framework,
  { restartPolicy }: Group,
  exitCode: number | undefined,
): boolean {
  if (restartPolicy === 'ExitCode') return exitCode === undefined || exitCode >= SIGNALLED;
  return restartPolicy !== 'Never' && !replacesOnlyOnExitCode;
}

export function slotsOf(
  view: View,
  framework: Framework,
  job: Job,
  pods: ReadonlyMap<string, Pod>,
  record: JobRecord,
): Slot[] {
  const rule = framework.success(job);

  const slotOf = (group: Group, index: number): Slot => {
    const name = job.nameOf(group.type, index);
    const pod = pods.get(name);
    const decides = group.type === rule.type && (rule.needs !== 'first' || index === 0);
    const slot = { group, index, name, pod, decides };
    const seen: PodState = pod ? podState(view, pod, group, decides) : { is: 'absent' };
    if (record.succeeded[group.type]?.some(([first, last]) => first <= index && index <= last)) {
      return { ...slot, state: seen.is === 'succeeded' ? seen : { is: 'succeeded', at: 0 } };
    }

    const counted = record.replacing[name];
    if (counted !== undefined && counted === (pod?.metadata.uid ?? counted)) {
      // A Pod that is told to stop may exit 0, which is no success.
      return {
        ...slot,
        state: seen.is === 'succeeded' ? { is: 'lost', account: 'was deleted' } : seen,
        failure: 'counted',
      };
    }
    if (seen.is === 'failed') {
      return {
        ...slot,
        state: seen,
        failure: isReplaced(framework, group, seen.exitCode) ? 'new' : 'final',
      };
    }
    // A Pod from before a suspension or a scale-down was deleted by the operator itself.
    const isMissed =
      (seen.is === 'lost' || seen.is === 'absent') && index < (record.launched[group.type] ?? 0);
    return { ...slot, state: seen, failure: isMissed ? 'new' : undefined };
  };

  return job.groups.flatMap((group) =>
    Array.from({ length: group.replicas }, (_, index) => slotOf(group, index)),
  );
}

export const isActive = ({ state }: Slot) => state.is === 'running' || state.is === 'draining';

/** Such as "Pod x exited with code 1". */
export function accountOf({ name, state }: Slot): string {
  return `Pod ${name} ${'account' in state ? state.account : 'was deleted'}`;
}
