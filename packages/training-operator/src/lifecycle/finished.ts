import { TrainingLabel, type RunPolicy, type TrainingJob } from '@headway-k8s/api';
import {
  blocker,
  byName,
  deleteAfterTtl,
  elapsed,
  isDeleting,
  podTrouble,
  settled,
  timestamp,
  waiting,
} from '@headway-k8s/core';
import type { Decision, Outcome, Pod } from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';
import { removeChildren } from '../replicas/children.js';
import type { TrainingJobContext } from '../replicas/context.js';
import { mainContainerNames } from '../replicas/main-container.js';
import { counter } from '../replicas/metrics.js';
import { deleteAuxiliary } from './auxiliary.js';
import { TrainingStatusDraft } from './status.js';

/** Without a `cleanPodPolicy`, an idle Pod has this long to log and end by itself. */
export const IDLE_POD_GRACE_SECONDS = 30;

function policyOf({ spec }: TrainingJob): RunPolicy['cleanPodPolicy'] {
  // An MPIJob also has `spec.cleanPodPolicy`.
  const {
    runPolicy,
    cleanPodPolicy,
  }: { runPolicy?: RunPolicy } & Pick<RunPolicy, 'cleanPodPolicy'> = spec ?? {};
  return [runPolicy?.cleanPodPolicy, cleanPodPolicy].find(Boolean);
}

/** After a success, a Pod may still be at work, as an evaluator often is. */
function isWorking(
  { framework }: TrainingJobContext,
  { metadata, spec, status }: Pod,
  container: string | undefined,
): boolean {
  const isServer = framework.servers?.some(
    (type) => type.toLowerCase() === metadata.labels?.[TrainingLabel.type],
  );
  const main = status?.containerStatuses?.find(({ name }) => name === container);
  return !isServer && spec.restartPolicy !== 'Always' && main?.state?.running !== undefined;
}

export function stillRunning(pods: readonly Pod[], why: string): Outcome {
  const [first] = pods.toSorted(byName);
  if (!first) return settled;
  const others =
    pods.length > 1 ? ` and ${pods.length - 1} more still hold their` : ' still holds its';
  const message = `The job has ended, but Pod ${first.metadata.name}${others} resources: ${why}.`;
  return waiting('PodsStillRunning', message, { blockers: [blocker(first)] });
}

export function decideFinished(
  context: TrainingJobContext,
  endedAt: string | undefined,
): Decision<TrainingJob> {
  const { framework, object, children, view } = context;
  const status = new TrainingStatusDraft(context);
  const finishedAt = (status.fields.completionTime ??= endedAt ?? timestamp(view.now()));
  const expiry = deleteAfterTtl(view, framework.kind, object, {
    finishedAt,
    seconds: object.spec?.runPolicy?.ttlSecondsAfterFinished,
  });
  if (expiry.length > 0) {
    return {
      outcome: settled,
      writes: expiry.map((write) => ({
        ...write,
        announce: [counter('deleted', framework, object)],
      })),
    };
  }

  const policy = policyOf(object);
  const pods = [...children.pods.values()];
  const live = pods.filter(isPodActive);
  const mainOf = mainContainerNames(context);
  const idle = live.filter((pod) => status.is('Failed') || !isWorking(context, pod, mainOf(pod)));
  const isDue =
    policy === undefined && idle.length > 0 && elapsed(view, finishedAt, IDLE_POD_GRACE_SECONDS);
  const toDelete = new Set(
    (policy === 'Running' ? live : isDue ? idle : []).map(({ metadata }) => metadata.name),
  );
  // A Service whose Pod has gone goes too, as the two deletes may not both have been made.
  const isChosen = (name: string) =>
    policy === 'All' || toDelete.has(name) || (policy !== 'None' && !children.pods.has(name));

  if (live.length === 0) status.noneActive();
  const why = policy
    ? `cleanPodPolicy is ${policy}`
    : `without a cleanPodPolicy, only those with nothing to do are deleted, after ${IDLE_POD_GRACE_SECONDS} s`;
  return status.decided({
    outcome: podTrouble(view, pods.filter(isDeleting)) ?? stillRunning(live, why),
    writes: [...removeChildren(children, isChosen), ...deleteAuxiliary(context)],
  });
}
