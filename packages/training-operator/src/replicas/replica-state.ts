import type { Pod, View } from '@headway-k8s/core';
import type { Framework } from '../spec/framework.js';
import type { DefaultedJob, Replica, ReplicaGroup } from '../spec/job.js';
import { podState, type PodState } from './pod-state.js';
import type { JobRecord } from './record.js';

/** The observed state of one replica. */
export interface ReplicaState extends Replica {
  readonly name: string;
  readonly pod: Pod | undefined;
  readonly state: PodState;
  /** Whether the job's success depends on it. */
  readonly decidesSuccess: boolean;
  /**
   * - `counted`: its Pod has failed or gone, that is in the record, and it is to be replaced.
   * - `new`: the same, but not in the record yet.
   * - `final`: its Pod has failed, and its policy is not to replace it.
   */
  readonly failure?: 'counted' | 'new' | 'final';
}

/** The lowest exit code that means a signal. */
const SIGNALLED = 128;

function isReplaced({ restartPolicy }: ReplicaGroup, exitCode: number | undefined): boolean {
  if (restartPolicy === 'ExitCode') return exitCode === undefined || exitCode >= SIGNALLED;
  return restartPolicy !== 'Never';
}

export function replicaStates(
  view: View,
  framework: Framework,
  job: DefaultedJob,
  pods: ReadonlyMap<string, Pod>,
  record: JobRecord,
): ReplicaState[] {
  const rule = framework.success(job);
  const replacing = new Map(Object.entries(record.replacing));

  const stateOf = (group: ReplicaGroup, index: number): ReplicaState => {
    const name = job.nameOf(group.type, index);
    const pod = pods.get(name);
    const decidesSuccess = group.type === rule.type && (rule.needs !== 'first' || index === 0);
    const seen: PodState = pod ? podState(view, pod, group, decidesSuccess) : { is: 'absent' };
    const replica = (state: PodState, failure?: ReplicaState['failure']): ReplicaState => ({
      group,
      index,
      name,
      pod,
      decidesSuccess,
      state,
      failure,
    });
    if (record.succeeded[group.type]?.some(([first, last]) => first <= index && index <= last))
      return replica(seen.is === 'succeeded' ? seen : { is: 'succeeded', at: 0 });

    const counted = replacing.get(name);
    // A Pod that is told to stop may exit 0, which is no success.
    if (counted !== undefined && counted === (pod?.metadata.uid ?? counted))
      return replica(
        seen.is === 'succeeded' ? { is: 'lost', description: 'was deleted' } : seen,
        'counted',
      );
    if (seen.is === 'failed')
      return replica(seen, isReplaced(group, seen.exitCode) ? 'new' : 'final');
    // A Pod from before a suspension or a scale-down was deleted by the operator itself.
    const isMissed =
      (seen.is === 'lost' || seen.is === 'absent') && index < (record.launched[group.type] ?? 0);
    return replica(seen, isMissed ? 'new' : undefined);
  };

  return job.groups.flatMap((group) =>
    Array.from({ length: group.replicas }, (_, index) => stateOf(group, index)),
  );
}

export const isActive = ({ state }: ReplicaState) =>
  state.is === 'running' || state.is === 'draining';

/** Such as "Pod x exited with code 1". */
export function describeReplica({ name, state }: ReplicaState): string {
  return `Pod ${name} ${'description' in state ? state.description : 'was deleted'}`;
}
