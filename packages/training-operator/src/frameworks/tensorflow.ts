import { TFJob } from '@headway-k8s/api';
import { errorIf } from '@headway-k8s/core';
import { defineFramework, variables } from '../spec/framework.js';
import type { DefaultedJob, Replica } from '../spec/job.js';
import { oneReplica } from '../spec/validate.js';

const headOf = (job: DefaultedJob) =>
  ['Chief', 'Master'].find((type) => job.count(type) > 0) ?? 'Worker';

function configOf(
  job: DefaultedJob<TFJob>,
  { group: { type }, index }: Replica,
  clusterDomain: string | undefined,
): object {
  const domain = [job.object.metadata.namespace, 'svc', clusterDomain].filter(Boolean).join('.');
  const addressOf = (of: string, name: string) => `${name}.${domain}:${job.group(of)?.port ?? ''}`;
  const addresses = (of: string) => job.namesOf(of).map((name) => addressOf(of, name));
  const task = { type: type.toLowerCase(), index };

  if (!job.spec.enableDynamicWorker) {
    const types = job.groups.map((group) => group.type).sort();
    const cluster = Object.fromEntries(types.map((of) => [of.toLowerCase(), addresses(of)]));
    return { cluster, task, environment: 'cloud' };
  }
  const own = addressOf(type, job.nameOf(type, index));
  const cluster =
    type === 'Worker'
      ? { worker: { [index]: own }, ps: job.group('PS') ? addresses('PS') : null }
      : { worker: {}, ps: type === 'PS' ? [own] : [] };
  return { cluster, task };
}

export const tensorflow = defineFramework<TFJob>({
  kind: TFJob,
  name: 'tensorflow',
  anyCase: true,
  container: 'tensorflow',
  port: { name: 'tfjob-port', number: 2222 },
  restartPolicy: 'Never',
  servers: ['PS'],
  envForMainOnly: true,

  env: (job, replica, { clusterDomain }) =>
    variables({
      TF_CONFIG: job.size !== 1 && JSON.stringify(configOf(job, replica, clusterDomain)),
    }),
  isMaster: (job, { group, index }) => group.type === headOf(job) && index === 0,
  success: (job) => ({
    type: headOf(job),
    needs: job.spec.successPolicy === 'AllWorkers' ? 'all' : 'first',
  }),
  tolerates: ({ spec }, { type }) => type === 'Worker' && spec.enableDynamicWorker === true,
  errors: (job) => [
    ...errorIf(
      job.group('Chief') && job.group('Master'),
      job.pathOf('Master'),
      'cannot be set with a Chief',
    ),
    ...(headOf(job) === 'Worker' ? [] : oneReplica(job, headOf(job))),
  ],
});
