import { XGBoostJob } from '@headway-k8s/api';
import { defineFramework, variables } from '../spec/framework.js';
import { oneReplica } from '../spec/validate.js';

export const xgboost = defineFramework<XGBoostJob>({
  kind: XGBoostJob,
  name: 'xgboost',
  container: 'xgboost',
  port: { name: 'xgboostjob-port', number: 9999 },
  restartPolicy: 'Never',

  env: (job, { group, index }) =>
    variables({
      MASTER_PORT: job.group('Master')?.port,
      MASTER_ADDR: job.nameOf('Master'),
      WORLD_SIZE: job.size,
      RANK: group.type === 'Master' ? 0 : index + 1,
      PYTHONUNBUFFERED: 1,
      WORKER_PORT: job.size > 1 && job.group('Worker')?.port,
      WORKER_ADDRS: job.size > 1 && job.namesOf('Worker').join(),
    }),
  isMaster: (_job, { group }) => group.type === 'Master',
  success: () => ({ type: 'Master', needs: 'all' }),
  errors: (job) => oneReplica(job, 'Master', { explicit: true }),
});
