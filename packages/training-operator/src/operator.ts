import { MPIJobV2, PyTorchJob, TrainJob } from '@headway-k8s/api';
import { defineOperator, withStallPolicy } from '@headway-k8s/core';
import { RUNTIME_KINDS, WAIT_REASONS } from '@headway-k8s/jobs';
import manifest from '#manifest' with { type: 'json' };
import { admissionOf } from './admission.js';
import { FRAMEWORKS } from './frameworks/all.js';
import { trainingController } from './lifecycle/controller.js';
import { mpiController } from './mpi/controller.js';
import { mpiV2 } from './mpi/framework.js';
import { FLAGS, settingsOf } from './settings/settings.js';
import { trainJobAdmission } from './trainjob/admission.js';
import { trainJobController } from './trainjob/lifecycle/controller.js';

export const trainingOperator = defineOperator(
  withStallPolicy({
    name: 'training',
    version: manifest.version,
    reasons: WAIT_REASONS,
    description: 'Runs Kubeflow training jobs, and says what each one waits for.',
    leaseName: '1ca428e5.training-operator.kubeflow.org',
    upstream: {
      name: "Kubeflow's Training Operator",
      usualNamespace: 'kubeflow',
      kind: PyTorchJob,
      podLabels: { 'control-plane': 'kubeflow-training-operator' },
      commentary: ['selector'],
      confinedBy: {
        container: 'training-operator',
        flag: 'namespace',
        variable: 'KUBEFLOW_NAMESPACE',
      },
    },
    kindUpstreams: [
      { name: 'The MPI operator', podLabels: { app: 'mpi-operator' }, kinds: [MPIJobV2] },
      {
        name: 'Kubeflow Trainer',
        // Its chart and its manifests agree only on these.
        podLabels: {
          'app.kubernetes.io/part-of': 'kubeflow',
          'app.kubernetes.io/component': 'manager',
        },
        kinds: [TrainJob, ...RUNTIME_KINDS],
      },
    ],
    flags: Object.values(FLAGS),
    defaults: ['--metrics-bind-address=:8080'],
    variables: { KUBEFLOW_NAMESPACE: 'namespace' },

    build(given) {
      const settings = settingsOf(given);
      if ('errors' in settings) return settings;
      const enabled = [...FRAMEWORKS, mpiV2].filter(({ kind }) =>
        settings.schemes.includes(kind.kind.toLowerCase()),
      );
      const controllers = enabled.map((framework) =>
        framework === mpiV2 ? mpiController(settings) : trainingController(framework, settings),
      );
      const admission = enabled.map(admissionOf);
      if (settings.schemes.includes(TrainJob.kind.toLowerCase())) {
        controllers.push(trainJobController);
        admission.push(...trainJobAdmission);
      }
      return { controllers, admission };
    },
  }),
);
