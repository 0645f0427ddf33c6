import { MPIJob } from '@headway-k8s/api';
import { DEFAULT_CONTAINER, errorIf } from '@headway-k8s/core';
import { defineFramework } from '../../spec/framework.js';
import { oneReplica } from '../../spec/validate.js';
import { LAUNCHER_USES, reconcileLauncherObjects } from './launcher-objects.js';
import { finishLauncher, finishWorker, launcherEnv } from './pods.js';

const ONLY_IN_V2BETA1 = [
  'launcherCreationPolicy',
  'runLauncherAsWorker',
  'sshAuthMountPath',
] as const;

export const mpi = defineFramework<MPIJob>({
  kind: MPIJob,
  name: 'mpi',
  types: ['Worker', 'Launcher'],
  anyCase: true,
  restartPolicy: 'Never',
  unindexed: ['Launcher'],
  servers: ['Worker'],
  announcesRunning: true,
  envForMainOnly: true,

  env: (_job, { group }) => (group.type === 'Launcher' ? launcherEnv(group) : []),
  chosenContainer: (spec, type, { metadata }) =>
    type === 'Worker'
      ? spec?.mainContainer || metadata?.annotations?.[DEFAULT_CONTAINER]
      : undefined,
  isMaster: (_job, { group }) => group.type === 'Launcher',
  success: () => ({ type: 'Launcher', needs: 'all' }),

  errors(job) {
    const { mainContainer } = job.spec;
    const containers = job.group('Worker')?.template.spec.containers;
    const isUnknown = mainContainer && containers?.every(({ name }) => name !== mainContainer);
    return [
      ...oneReplica(job, 'Launcher'),
      ...ONLY_IN_V2BETA1.flatMap((field) =>
        errorIf(job.spec[field] !== undefined, `spec.${field}`, 'needs kubeflow.org/v2beta1'),
      ),
      ...errorIf(isUnknown, 'spec.mainContainer', "is not one of the workers' containers"),
    ];
  },

  finishPod(pod, job, { group }, { kubectlDeliveryImage }) {
    if (group.type === 'Launcher') finishLauncher(pod, job, kubectlDeliveryImage);
    else finishWorker(pod, job);
  },

  uses: LAUNCHER_USES,
  reconcileAuxiliary: reconcileLauncherObjects,
});
