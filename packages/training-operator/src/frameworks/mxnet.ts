import { MXJob } from '@headway-k8s/api';
import { defineFramework, variables } from '../spec/framework.js';
import type { DefaultedJob, Replica, ReplicaGroup } from '../spec/job.js';

function configOf(job: DefaultedJob, { group, index }: Replica): object {
  const byType = (valueOf: (group: ReplicaGroup) => unknown) =>
    Object.fromEntries(
      job.groups
        .toSorted((a, b) => (a.type < b.type ? -1 : 1))
        .map((of) => [of.type.toLowerCase(), valueOf(of)]),
    );
  return {
    cluster: byType(({ type, port }) => job.namesOf(type).map((url) => ({ url, port }))),
    labels: byType(({ template }) => template.metadata?.annotations?.['tuner-server-key'] ?? ''),
    task: { type: group.type.toLowerCase(), index },
  };
}

export const mxnet = defineFramework<MXJob>({
  kind: MXJob,
  name: 'mxnet',
  types: ['Scheduler', 'Server', 'Worker', 'TunerTracker', 'TunerServer', 'Tuner'],
  anyCase: true,
  container: 'mxnet',
  port: { name: 'mxjob-port', number: 9091 },
  restartPolicy: 'Never',
  servers: ['Server', 'TunerTracker', 'TunerServer'],

  env(job, replica) {
    const scheduler = job.count('Scheduler') > 0 ? job.group('Scheduler') : undefined;
    return variables({
      MX_CONFIG: JSON.stringify(configOf(job, replica)),
      DMLC_PS_ROOT_PORT: scheduler?.port ?? 0,
      DMLC_PS_ROOT_URI: scheduler ? job.nameOf('Scheduler') : '',
      DMLC_NUM_SERVER: job.count('Server'),
      DMLC_NUM_WORKER: job.count('Worker'),
      DMLC_ROLE: replica.group.type.toLowerCase(),
      DMLC_USE_KUBERNETES: 1,
      DMLC_WORKER_ID: replica.group.type === 'Worker' && replica.index,
    });
  },
  isMaster: (_job, { group }) => group.type === 'Server',
  success(job) {
    const workerType = job.spec.jobMode === 'MXTune' ? 'Tuner' : 'Worker';
    return { type: job.count('Scheduler') > 0 ? 'Scheduler' : workerType, needs: 'all' };
  },
});
