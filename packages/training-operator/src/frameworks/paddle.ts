import { PaddleJob } from '@headway-k8s/api';
import { errorIf } from '@headway-k8s/core';
import { defineFramework, variables } from '../spec/framework.js';
import type { DefaultedJob } from '../spec/job.js';
import { workerBounds } from '../spec/validate.js';

const OWN_ADDRESS = {
  name: 'POD_IP_DUMMY',
  valueFrom: { fieldRef: { fieldPath: 'status.podIP' } },
};

const headOf = (job: DefaultedJob) => (job.count('Master') > 0 ? 'Master' : 'Worker');

export const paddle = defineFramework<PaddleJob>({
  kind: PaddleJob,
  name: 'paddle',
  container: 'paddle',
  port: { name: 'master', number: 36543 },
  restartPolicy: 'OnFailure',
  scales: true,

  env(job, { group, index }) {
    const head = headOf(job);
    const isHead = group.type === head && index === 0;
    const host = isHead ? `$(${OWN_ADDRESS.name})` : job.nameOf(head);
    return [
      ...variables({ PYTHONUNBUFFERED: 1, PADDLE_JOB_ID: job.name, PADDLE_NNODES: job.size }),
      ...(isHead ? [OWN_ADDRESS] : []),
      ...variables({
        PADDLE_MASTER: `${host}:${job.group(head)?.port ?? ''}`,
        PADDLE_SERVER_NUM: group.type === 'Master' && 1,
        PADDLE_TRAINER_NUM: group.type !== head && 1,
        PADDLE_MAX_RESTART: job.spec.elasticPolicy?.maxRestarts,
      }),
    ];
  },
  isMaster: (_job, { group }) => group.type === 'Master',
  success: (job) => ({ type: headOf(job), needs: 'all' }),

  errors(job) {
    const { elasticPolicy = {} } = job.spec;
    const { min, max } = workerBounds(job, elasticPolicy);
    const workers = job.count('Worker');
    return [
      ...errorIf(
        workers < min || workers > max,
        `${job.pathOf('Worker')}.replicas`,
        `must be within spec.elasticPolicy's ${min} to ${max}`,
      ),
      ...errorIf(
        elasticPolicy.metrics?.length,
        'spec.elasticPolicy.metrics',
        'is not supported for a PaddleJob',
      ),
    ];
  },
});
