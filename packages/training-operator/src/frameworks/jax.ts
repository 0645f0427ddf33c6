import { JAXJob } from '@headway-k8s/api';
import { defineFramework, variables } from '../spec/framework.js';

export const jax = defineFramework<JAXJob>({
  kind: JAXJob,
  name: 'jax',
  container: 'jax',
  port: { name: 'jaxjob-port', number: 6666 },
  restartPolicy: 'Never',
  scales: true,

  env: (job, { group, index }) =>
    variables({
      PYTHONUNBUFFERED: 1,
      COORDINATOR_PORT: group.port,
      COORDINATOR_ADDRESS: job.nameOf('Worker'),
      NUM_PROCESSES: job.size,
      PROCESS_ID: index,
    }),
  isMaster: (_job, { index }) => index === 0,
  success: () => ({ type: 'Worker', needs: 'all' }),
});
