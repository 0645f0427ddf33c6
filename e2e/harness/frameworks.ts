// One job of each kind, with one Pod that a test can find and script.
import { apiVersionOf, Job } from '@headway-k8s/core';
import { eventually, scriptPods } from './index.js';
import { metadataFor, podTemplate, JOB_LABEL, KINDS } from './manifests.js';

/** Enough for any one of these jobs, with a RayJob's submitter, but not for a Job of this size too. */
export const ROOM = 2;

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
      const own = specOf(template);
      const runPolicy = own.runPolicy && { ...own.runPolicy, ...options.job?.runPolicy };
      return {
        apiVersion: apiVersionOf(KINDS[kind]),
        kind: KINDS[kind].kind,
        metadata: metadataFor(name, options),
        spec: { ...own, ...options.job, ...(runPolicy && { runPolicy }) },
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
export const rayServices = framework(
  'RayService',
  (template) => {
    const rayClusterConfig = rayCluster(template);
    template.spec.containers[0].ports.push({ name: 'serve', containerPort: 8000 });
    return { serveConfigV2: 'applications: [{import_path: "model:app"}]', rayClusterConfig };
  },
  { end: undefined },
);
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
  kubeflow('MPIJobV2', 'mpiReplicaSpecs', 'Launcher', 'mpi', { runPolicy: { backoffLimit: 0 } }),
  kubeflow('XGBoostJob', 'xgbReplicaSpecs', 'Master', 'xgboost'),
  kubeflow('JAXJob', 'jaxReplicaSpecs', 'Worker', 'jax'),
  kubeflow('PaddleJob', 'paddleReplicaSpecs', 'Worker', 'paddle'),
  kubeflow('MXJob', 'mxReplicaSpecs', 'Worker', 'mxnet', { jobMode: 'MXTrain' }),
  rayClusters,
  rayServices,
  rayJobs,
  framework('Sweep', (pod) => ({ stages: [{ name: 'search', trials: 1, pod }] }), {
    suspend: 'control.paused',
  }),
];
