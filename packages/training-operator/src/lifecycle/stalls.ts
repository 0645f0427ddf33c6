// How a training job fails, restarts and suspends when the stall policy says so.
import { TrainingLabel, type PyTorchJob, type TFJob, type TrainingJob } from '@headway-k8s/api';
import { hasEnded, isDeleting, isPodReady, progressing } from '@headway-k8s/core';
import type { Decision, JobControls, Pod, StallCause } from '@headway-k8s/core';
import { jobControls } from '@headway-k8s/jobs';
import { removeChildren } from '../replicas/children.js';
import type { TrainingJobContext } from '../replicas/context.js';
import { mainContainerNames } from '../replicas/main-container.js';
import { storeRecord, withoutPods } from '../replicas/record.js';
import { TrainingStatusDraft } from './status.js';

const isReady = (pod: Pod) => !isDeleting(pod) && isPodReady(pod);
const isWorker = ({ metadata }: Pod) => metadata.labels?.[TrainingLabel.type] === 'worker';
const isLauncher = ({ metadata }: Pod) => metadata.labels?.[TrainingLabel.type] === 'launcher';

/** Whether an elastic PyTorchJob has `minReplicas` ready workers, with which it can train on. */
function hasQuorum({ object, children }: TrainingJobContext): boolean {
  const minReplicas = (object as PyTorchJob).spec?.elasticPolicy?.minReplicas;
  const pods = [...children.pods.values()];
  if (!minReplicas || !pods.every((pod) => isWorker(pod) || isReady(pod))) return false;
  return pods.filter((pod) => isWorker(pod) && isReady(pod)).length >= minReplicas;
}

const letsRanksRejoin = (object: TrainingJob): boolean =>
  Boolean(
    (object as PyTorchJob).spec?.elasticPolicy ?? (object as TFJob).spec?.enableDynamicWorker,
  );

/**
 * Restarts every replica. The Pods leave the record before they are deleted, or they would count as
 * lost.
 */
function restart(
  context: TrainingJobContext,
  { message }: StallCause,
): Decision<TrainingJob> | undefined {
  const { framework, object, record, children } = context;
  const resetRecord = storeRecord(framework.kind, object, withoutPods(record));
  const left = [...children.pods.values()].filter((pod) => !isDeleting(pod));
  if (resetRecord.length === 0 && left.length === 0) return undefined;
  const status = new TrainingStatusDraft(context);
  status.restarting(message);
  const deletions = removeChildren({ ...children, services: new Map() }, () => true);
  return status.decided({
    outcome: progressing,
    writes: resetRecord.length > 0 ? resetRecord : deletions,
  });
}

export function trainingControls(context: TrainingJobContext): JobControls<TrainingJob> {
  const { framework, object, children, record, view } = context;
  const mainOf = mainContainerNames(context);
  const isLive = (name: string) => {
    const pod = children.pods.get(name);
    return pod !== undefined && !hasEnded(pod);
  };
  return {
    ...jobControls(framework.jobKind, object, view, () => [...children.pods.values()]),
    tolerates: () => hasQuorum(context),
    isMain: (name, pod) => name === mainOf(pod),
    gang: () =>
      letsRanksRejoin(object)
        ? undefined
        : {
            hasReplacedPod: record.rounds > 0,
            launcher: [...children.pods.values()].find(isLauncher)?.metadata.name,
          },
    fail({ message }) {
      const status = new TrainingStatusDraft(context);
      status.failed(message);
      return status.decided();
    },
    // Live Pods are deleted whatever `cleanPodPolicy` says.
    release: () => removeChildren(children, isLive),
    restart: (cause) => restart(context, cause),
  };
}
