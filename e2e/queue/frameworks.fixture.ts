// One job of each kind, with one Pod that a test can find and script.
import { setTimeout as sleep } from 'node:timers/promises';
import { controllerReference, isDeleting, Job, Pod } from '@headway-k8s/core';
import { eventually, scriptPods } from '../harness/index.js';
import { KINDS, metadataFor, podTemplate } from './jobs.fixture.js';
import { Team } from './team.fixture.js';

const JOB_LABEL = 'example.com/job';

/** Enough for any one of these jobs, with a RayJob's submitter, but not for a Job of this size too. */
export const ROOM = 2;

export async function teamIn(world, cpus) {
  const team = await Team.create(world, cpus);
  const podsQuery = ({ metadata: { name, namespace } }) => ({
    namespace,
    labels: { [JOB_LABEL]: name },
  });
  return Object.assign(team, { podsQuery });
}

function framework(kind, specOf, { container = 'main', suspend = 'suspend', ...more } = {}) {
  const steps = suspend.split('.');
  return {
    kind,
    suspendField: `object.spec.${suspend}`,
    isSuspended: ({ spec }) => steps.reduce((at, step) => at?.[step], spec),
    suspension: (value) => ({
      spec: steps.reduceRight((inner, step) => ({ [step]: inner }), value),
    }),
    make(name, options = {}) {
      const template = podTemplate(options);
      template.metadata = { ...template.metadata, labels: { [JOB_LABEL]: name } };
      Object.assign(template.spec.containers[0], { name: container }, options.container);
      return {
        kind,
        metadata: metadataFor(name, options),
        spec: { ...specOf(template), ...options.job },
      };
    },
    end: (team, job, exitCode) => team.script(job, { runFor: '0s', exitCode }),
    ...more,
  };
}

const kubeflow = (kind, field, type, container, more = {}) =>
  framework(
    kind,
    (template) => ({
      [field]: { [type]: { replicas: 1, restartPolicy: 'Never', template } },
      ...more,
    }),
    { container, suspend: 'runPolicy.suspend' },
  );

const jobSpec = (template) => ({ backoffLimit: 0, template });

function rayCluster(template) {
  template.spec.containers[0].ports = [{ name: 'dashboard', containerPort: 8265 }];
  return { headGroupSpec: { rayStartParams: {}, template } };
}

export const rayJobs = framework(
  'RayJob',
  (template) => ({
    entrypoint: 'python train.py',
    shutdownAfterJobFinishes: true,
    submitterConfig: { backoffLimit: 0 },
    rayClusterSpec: rayCluster(template),
  }),
  {
    end: ({ world }, { metadata: { name, namespace } }, exitCode) =>
      eventually(async () => {
        const submitter = { namespace, labels: { 'batch.kubernetes.io/job-name': name } };
        await world.read(Job, { name, namespace });
        const scripted = await scriptPods(world.client, submitter, { runFor: '0s', exitCode });
        if (scripted.length === 0) throw new Error('it has no submitter yet');
      }),
  },
);
export const rayClusters = framework('RayCluster', rayCluster, { end: undefined });
export const jobs = framework('Job', jobSpec);
export const pyTorchJobs = kubeflow('PyTorchJob', 'pytorchReplicaSpecs', 'Master', 'pytorch');

export const FRAMEWORKS = [
  jobs,
  framework('JobSet', (template) => ({
    replicatedJobs: [{ name: 'main', template: { spec: jobSpec(template) } }],
  })),
  pyTorchJobs,
  kubeflow('TFJob', 'tfReplicaSpecs', 'Worker', 'tensorflow'),
  kubeflow('MPIJob', 'mpiReplicaSpecs', 'Launcher', 'mpi'),
  kubeflow('XGBoostJob', 'xgbReplicaSpecs', 'Master', 'xgboost'),
  kubeflow('JAXJob', 'jaxReplicaSpecs', 'Worker', 'jax'),
  kubeflow('PaddleJob', 'paddleReplicaSpecs', 'Worker', 'paddle'),
  kubeflow('MXJob', 'mxReplicaSpecs', 'Worker', 'mxnet', { jobMode: 'MXTrain' }),
  rayClusters,
  rayJobs,
  framework('Sweep', (pod) => ({ stages: [{ name: 'search', trials: 1, pod }] }), {
    suspend: 'control.paused',
  }),
];

async function stepSweep({ client }, sweep) {
  const { name, namespace } = sweep.metadata;
  const pod = await client.get(Pod, { name, namespace });
  const status = {
    Succeeded: { conditions: [{ type: 'Done', status: 'True' }] },
    Failed: { phase: 'Broken' },
  }[pod?.status.phase];
  if (sweep.spec.control?.paused) {
    if (pod && !isDeleting(pod)) await client.delete(Pod, pod.metadata);
  } else if (!pod) {
    const { metadata, spec } = sweep.spec.stages[0].pod;
    const ownerReferences = [controllerReference(sweep)];
    await client.create(Pod, { metadata: { ...metadata, name, namespace, ownerReferences }, spec });
  } else if (status && !isDeleting(pod)) {
    await client.patch(KINDS.Sweep, sweep.metadata, { status }, { subresource: 'status' });
  }
}

/** Somebody else's controller, which knows nothing of queues. Gives the way to stop it. */
export function runSweeps(world) {
  let isStopped = false;
  const running = (async () => {
    while (!isStopped) {
      const { items } = await world.client.list(KINDS.Sweep);
      const live = items.filter((sweep) => !sweep.status && !isDeleting(sweep));
      await Promise.allSettled(live.map((sweep) => stepSweep(world, sweep)));
      await sleep(300);
    }
  })();
  return () => ((isStopped = true), running);
}
