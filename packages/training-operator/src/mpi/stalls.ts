// How an MPIJob fails, restarts and suspends when the stall policy says so.
import { TrainingLabel, type TrainingJob } from '@headway-k8s/api';
import { isDeleting, progressing, type JobControls, type Pod } from '@headway-k8s/core';
import { isPodActive, jobControls, valueAt } from '@headway-k8s/jobs';
import { TrainingStatusDraft } from '../lifecycle/status.js';
import { allPodsOf, removeAll, removeWorker } from './children.js';
import type { MpiContext } from './context.js';

const isLauncher = ({ metadata }: Pod) => metadata.labels?.[TrainingLabel.role] === 'launcher';

export function mpiControls(context: MpiContext): JobControls<TrainingJob> {
  const { framework, object, children, view } = context;
  const workers = [...children.workers.values()];
  function isMain(container: string, pod: Pod): boolean {
    const template = [
      'spec',
      'mpiReplicaSpecs',
      isLauncher(pod) ? 'Launcher' : 'Worker',
      'template',
    ];
    return container === valueAt(object, [...template, 'spec', 'containers', 0, 'name']);
  }
  return {
    ...jobControls(framework.jobKind, object, view, () => allPodsOf(children)),
    isMain,
    // Every rank's output goes to the launcher, and a worker has only sshd's.
    logsTo: (container, pod) => isLauncher(pod) && isMain(container, pod),
    fail({ message }) {
      const status = new TrainingStatusDraft(context);
      status.failed(message);
      return status.decided();
    },
    // Live workers are deleted whatever `cleanPodPolicy` says.
    release: () => workers.filter(isPodActive).map(removeWorker),
    restart({ message }) {
      if ([children.launcher ?? [], workers].flat().every(isDeleting)) return undefined;
      const status = new TrainingStatusDraft(context);
      status.restarting(message);
      return status.decided({ outcome: progressing, writes: removeAll(children) });
    },
  };
}
