import type { TrainingJob } from '@headway-k8s/api';
import {
  blocker,
  byName,
  create,
  hasEnded,
  isDeleting,
  isPodReady,
  Job,
  Pod,
} from '@headway-k8s/core';
import { podTrouble, progressing, timeOf, waiting } from '@headway-k8s/core';
import type { Decision, FieldError, Outcome, Write } from '@headway-k8s/core';
import { combineSteps, exitBesideSidecars, isPodActive, missingPods } from '@headway-k8s/jobs';
import { partlyScheduled, permanentRefusal, stopSidecars } from '@headway-k8s/jobs';
import { unselectedPod, waitingForFix, type Step } from '@headway-k8s/jobs';
import { reconcilePodGroup } from '../lifecycle/auxiliary.js';
import type { TrainingStatusDraft } from '../lifecycle/status.js';
import { terminationWait } from '../replicas/reconcile.js';
import { DefaultedJob } from '../spec/job.js';
import { allPodsOf, removeLauncher, removeWorker } from './children.js';
import type { MpiJobContext } from './context.js';
import { launcherManifest, workerManifest } from './manifests.js';
import { hasFailedTooEarly, launcherContainer, presentLauncherPods } from './result.js';
import { reconcileSshObjects, serviceOf } from './ssh-objects.js';

/** A worker that its Node refuses at once is replaced no faster than this. */
const MIN_WORKER_LIFE_MS = 10_000;

const hasFailed = (pod: Pod) => pod.status?.phase === 'Failed' && !isDeleting(pod);
const waitsForWorkers = ({ job }: MpiJobContext) =>
  job.spec.launcherCreationPolicy === 'WaitForWorkersReady';

/** The PodGroup leaves out a launcher that waits for the workers, or neither would ever start. */
function reconcileGang(context: MpiJobContext): Step {
  const { framework, job, object } = context;
  const { schedulingPolicy: policy } = job.runPolicy;
  const schedulingPolicy = {
    ...policy,
    queue: policy?.queue || object.metadata.annotations?.['scheduling.volcano.sh/queue-name'],
    priorityClass:
      policy?.priorityClass ||
      job.groups.map(({ template }) => template.spec.priorityClassName).find(Boolean),
  };
  const isLater = waitsForWorkers(context) && job.count('Worker') > 0;
  const groups = job.groups.filter(({ type }) => !isLater || type === 'Worker');
  const withPolicy = { ...job.object, spec: { runPolicy: { schedulingPolicy } } };
  return reconcilePodGroup({ ...context, job: new DefaultedJob(framework, withPolicy, groups) });
}

/** Why the launcher or the workers can never be created, in the API server's words. */
function permanentCreateError({ job, children, view }: MpiJobContext): string | undefined {
  const { namespace } = job.object.metadata;
  const firsts = [
    [Job, 'Launcher', job.nameOf('Launcher')],
    [Pod, 'Worker', job.namesOf('Worker').find((name) => !children.workers.has(name))],
  ] as const;
  for (const [kind, type, name] of firsts) {
    const refusal = name && permanentRefusal(view, kind, { namespace, name });
    if (refusal) return `${job.pathOf(type)}.template: ${refusal.message}`;
  }
  return undefined;
}

/** Deletes the workers that are scaled away, and those that failed and are to be replaced. */
function workerDeletions({ job, children, view }: MpiJobContext): Write[] {
  const wanted = new Set(job.namesOf('Worker'));
  const isReplaced = (pod: Pod) =>
    hasFailed(pod) &&
    job.group('Worker')?.restartPolicy === 'OnFailure' &&
    view.reached(timeOf(pod.metadata.creationTimestamp) + MIN_WORKER_LIFE_MS);
  return [...children.workers.values()]
    .filter((pod) => !wanted.has(pod.metadata.name) || isReplaced(pod))
    .map(removeWorker);
}

function* creations(context: MpiJobContext, status: TrainingStatusDraft): Generator<Write> {
  const { job, children } = context;
  const workers = job.namesOf('Worker').map((name) => children.workers.get(name));
  const areWorkersReady = workers.every((pod) => pod && !isDeleting(pod) && isPodReady(pod));
  // After a launcher that failed too early, the next one waits. A gang that has no Nodes needs it.
  const waits =
    waitsForWorkers(context) ||
    (status.is('Restarting') && workers.some((pod) => pod?.spec.nodeName));
  const launcher = job.group('Launcher');
  const isFree = !children.launcher && children.launcherPods.every(hasEnded);
  if (launcher && isFree && (areWorkersReady || !waits))
    yield create(Job, launcherManifest(context, launcher, { areWorkersReady }));

  const group = job.group('Worker');
  for (const [index, pod] of workers.entries())
    if (group && !pod)
      yield create(Pod, workerManifest(context, group, index), { refusedAs: 'FailedCreatePod' });
}

function failedWorker({ children }: MpiJobContext): Outcome | undefined {
  const [pod] = [...children.workers.values()].filter(hasFailed).sort(byName);
  if (!pod) return undefined;
  const message = `Worker Pod ${pod.metadata.name} has failed, and its restart policy is ${pod.spec.restartPolicy ?? ''}.`;
  return waiting('PodFailed', message, { blockers: [blocker(pod)] });
}

/** A wait that may be about a sidecar alone, or about a launcher that lacks its workers. */
const isOfRunningPod = (wait: Outcome | undefined) =>
  wait?.state === 'waiting' && ['CrashLoop', 'PodNotReady'].includes(wait.reason);

/** Waits are tried in order. The workers' come first, since the launcher fails for lack of them. */
function waitOf(context: MpiJobContext): Outcome | undefined {
  const { children, view } = context;
  const { launcher, launcherPods } = children;
  const workers = [...children.workers.values()].sort(byName);
  const [first] = workers;
  const ofWorkers = podTrouble(view, workers);
  const ofLauncher = podTrouble(view, launcherPods);
  const isLauncherFirst = ofLauncher && !isOfRunningPod(ofLauncher) && isOfRunningPod(ofWorkers);
  return (
    (first && unselectedPod(serviceOf(context), first)) ??
    (isLauncherFirst ? ofLauncher : ofWorkers) ??
    failedWorker(context) ??
    ofLauncher ??
    terminationWait(allPodsOf(children)) ??
    (launcher && missingPods(view, launcher, presentLauncherPods(context)))
  );
}

/**
 * Decides for a job that has not ended and is not suspended. `errors` come from edits made after it
 * began.
 */
export function decideMpiRunning(
  context: MpiJobContext,
  status: TrainingStatusDraft,
  errors: readonly FieldError[],
): Decision<TrainingJob> {
  const { job, children, view } = context;
  // A refused template fails a job only at its start, so that a later edit does not lose the work done.
  const createError = !status.is('Running') && permanentCreateError(context);
  if (createError) {
    status.failed(createError);
    return status.decided();
  }
  const isResuming = status.is('Suspended');
  status.started();
  // A Pod made before the resume is stored would be taken for one from before the suspension.
  if (isResuming) return status.decided();
  if (errors.length > 0) return status.decided({ outcome: waitingForFix('InvalidSpec', errors) });

  if (hasFailedTooEarly(context)) {
    const isStored = status.is('Restarting');
    status.restarting('its launcher ran out of retries before its workers were ready');
    return status.decided({
      outcome: progressing,
      writes: isStored ? removeLauncher(children) : [],
    });
  }
  const runs = (pod: Pod | undefined) => pod?.status?.phase === 'Running' && isPodActive(pod);
  const launcherPods = presentLauncherPods(context);
  const areWorkersUp = job.namesOf('Worker').every((name) => runs(children.workers.get(name)));
  if (areWorkersUp && launcherPods.some(runs)) status.running();

  const pods = allPodsOf(children);
  const podGroup = reconcileGang(context);
  const partial = partlyScheduled(podGroup.held, pods);
  // Volcano needs the replacement of a lost Pod before it can take the group out of Pending.
  const auxiliary = combineSteps([
    partial ? { writes: podGroup.writes } : podGroup,
    reconcileSshObjects(context),
  ]);
  const main = launcherContainer(context);
  function* writes() {
    yield* auxiliary.writes;
    yield* workerDeletions(context);
    // Upstream's operator leaves a launcher suspended, with the Nodes of its last admission.
    if (children.launcher?.spec.suspend) yield* removeLauncher(children);
    for (const pod of launcherPods.filter((one) => exitBesideSidecars(one, main)?.exitCode))
      yield* stopSidecars(view, pod, main);
    if (!auxiliary.held) yield* creations(context, status);
  }
  const held = auxiliary.held?.state === 'waiting' ? auxiliary.held : undefined;
  const ofGang = pods.some((pod) => isPodActive(pod) && !pod.spec.nodeName) ? partial : undefined;
  const outcome = held ?? ofGang ?? waitOf(context) ?? progressing;
  return status.decided({ outcome, writes: writes() });
}
