// How a training job fails, restarts and suspends when the stall policy says so.
import { TrainingLabel, type PyTorchJob, type TrainingJob } from '@headway-k8s/api';
import { hasEnded, isDeleting, isPodReady, progressing } from '@headway-k8s/core';
import type { Decision, JobControls, Pod, StallCause } from '@headway-k8s/core';
import { jobControls } from '@headway-k8s/jobs';
import { removeChildren } from '../replicas/children.js';
import type { Situation } from '../replicas/context.js';
import { store, withoutPods } from '../replicas/record.js';
import { TrainingStatusDraft } from './status.js';

const isReady = (pod: Pod) => !isDeleting(pod) && isPodReady(pod);
const isWorker = ({ metadata }: Pod) => metadata.labels?.[TrainingLabel.type] === 'worker';

/** An elastic PyTorchJob trains on with its fewest workers. */
function hasQuorum({ object, children }: Situation): boolean {
  const least = (object as PyTorchJob).spec?.elasticPolicy?.minReplicas;
  const pods = [...children.pods.values()];
  if (!least || !pods.every((pod) => isWorker(pod) || isReady(pod))) return false;
  return pods.filter((pod) => isWorker(pod) && isReady(pod)).length >= least;
}

/** As across a suspension, the job forgets its Pods before it deletes them, or they would count as lost. */
function restart(situation: Situation, { message }: StallCause): Decision<TrainingJob> | undefined {
  const { framework, object, record, children } = situation;
  const forget = store(framework.kind, object, withoutPods(record));
  const left = [...children.pods.values()].filter((pod) => !isDeleting(pod));
  if (forget.length === 0 && left.length === 0) return undefined;
  const status = new TrainingStatusDraft(situation);
  status.restarting(message);
  const deletions = removeChildren({ ...children, services: new Map() }, () => true);
  return status.decided({ outcome: progressing, writes: forget.length > 0 ? forget : deletions });
}

export function trainingControls(situation: Situation): JobControls<TrainingJob> {
  const { framework, object, children, view } = situation;
  const isLive = (name: string) => {
    const pod = children.pods.get(name);
    return pod !== undefined && !hasEnded(pod);
  };
  return {
    ...jobControls(framework.jobKind, object, view, () => [...children.pods.values()]),
    tolerates: () => hasQuorum(situation),
    isMain: (name, { spec }) => name === (framework.container ?? spec.containers[0]?.name),
    fail({ message }) {
      const status = new TrainingStatusDraft(situation);
      status.failed(message);
      return status.decided();
    },
    // Whatever its cleanPodPolicy says.
    release: () => removeChildren(children, isLive),
    restart: (cause) => restart(situation, cause),
  };
}
