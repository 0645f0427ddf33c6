import { MPIJobV2, MULTIKUEUE, type TrainingJob } from '@headway-k8s/api';
import { oncePerView, defineController, describeFieldErrors, isDeleting } from '@headway-k8s/core';
import {
  nodeReadiness,
  podTrouble,
  settled,
  trueCondition,
  warningEvents,
} from '@headway-k8s/core';
import type { Controller, Decision, Pod, View } from '@headway-k8s/core';
import { isPodActive, JOB_CONTROLS_USE, managedElsewhere } from '@headway-k8s/jobs';
import { otherManagerOf, resultOf, waitingForFix, withStopAwaited } from '@headway-k8s/jobs';
import { gangUses } from '../lifecycle/auxiliary.js';
import { PUBLISHED_FLAGS } from '../lifecycle/controller.js';
import { deadline } from '../lifecycle/result.js';
import { TrainingStatusDraft } from '../lifecycle/status.js';
import { warningsOf } from '../lifecycle/warnings.js';
import type { TrainingSettings } from '../settings/settings.js';
import { readJob } from '../spec/read.js';
import { jobErrors } from '../spec/validate.js';
import { allPodsOf, MPI_CHILD_USES, mpiChildrenOf } from './children.js';
import type { MpiContext, MpiJobContext } from './context.js';
import { mpiV2, type MpiJob } from './framework.js';
import { mpiResultOf, presentLauncherPods, type MpiResult } from './result.js';
import { decideMpiRunning } from './running.js';
import { SSH_OBJECT_USES } from './ssh-objects.js';
import { mpiControls } from './stalls.js';
import { decideMpiFinished, decideMpiSuspended, isMpiSuspending } from './stopped.js';

function replicaStatusesOf(context: MpiJobContext) {
  const { launcher, workers } = context.children;
  const inPhase = (pods: readonly Pod[], phase: string) =>
    pods.filter((pod) => pod.status?.phase === phase && (phase !== 'Running' || isPodActive(pod)))
      .length || undefined;
  const all = [...workers.values()];
  return {
    ...(launcher && {
      Launcher: {
        active: inPhase(presentLauncherPods(context), 'Running'),
        // The Job is complete some time after its Pod. In between, a queue would miss that Pod.
        succeeded: trueCondition(launcher.status?.conditions, 'Complete')
          ? 1
          : inPhase(presentLauncherPods(context), 'Succeeded'),
        failed: launcher.status?.failed || undefined,
      },
    }),
    Worker: {
      active: inPhase(all, 'Running'),
      succeeded: inPhase(all, 'Succeeded'),
      failed: inPhase(all, 'Failed'),
    },
  };
}

/** The checks that can end a job come first, whatever state it is in. */
function decideUnfinished(context: MpiContext): Decision<TrainingJob> {
  const { object, children } = context;
  const status = new TrainingStatusDraft(context);
  const { job, errors: unreadable } = readJob(mpiV2, object);
  // A job that has begun is not failed for an invalid edit, which its owner can still revert.
  const hasBegun = object.status?.startTime !== undefined || children.workers.size > 0;
  const errors = unreadable ?? jobErrors(mpiV2, job, { hasBegun });
  const jobContext = job && { ...context, job: job as MpiJob };
  status.created(jobContext ? warningsOf(jobContext) : []);
  if (jobContext) status.fields.replicaStatuses = replicaStatusesOf(jobContext);

  const invalid = errors.length > 0 && !hasBegun;
  // The Pods of a job that is marked suspended are being stopped, so how they end means nothing.
  const result: Omit<MpiResult, 'at'> | undefined = invalid
    ? { failure: `it is invalid: ${describeFieldErrors(errors)}` }
    : jobContext && !status.is('Suspended')
      ? mpiResultOf(jobContext)
      : deadline(context);
  if (result) {
    if (result.failure) status.failed(result.failure, result.reason);
    else status.succeeded();
    return status.decided();
  }

  if (isMpiSuspending(context, status)) return decideMpiSuspended(context, status);
  if (jobContext) return decideMpiRunning(jobContext, status, errors);
  return status.decided({ outcome: waitingForFix('InvalidSpec', errors) });
}

export function mpiController(settings: TrainingSettings): Controller {
  const { jobKind } = mpiV2;
  const contextOf = oncePerView((object: MPIJobV2, view: View): MpiContext => ({
    framework: mpiV2,
    settings,
    view,
    object,
    children: mpiChildrenOf(view, object),
  }));
  return defineController<MPIJobV2>({
    kind: MPIJobV2,
    uses: [
      nodeReadiness,
      warningEvents,
      JOB_CONTROLS_USE,
      ...MPI_CHILD_USES,
      ...SSH_OBJECT_USES,
      ...gangUses(settings),
    ],
    counters: ['replicaStatuses'],
    publishes: PUBLISHED_FLAGS,
    decide(object, view) {
      const quiet = otherManagerOf(jobKind, object) === MULTIKUEUE;
      const elsewhere = managedElsewhere(jobKind, object, { quiet });
      if (elsewhere) return { outcome: elsewhere };
      const context = contextOf(object, view);
      if (isDeleting(object)) {
        const terminating = allPodsOf(context.children).filter(isDeleting);
        return { outcome: podTrouble(view, terminating) ?? settled };
      }
      const result = resultOf(jobKind, object);
      const plan = result ? decideMpiFinished(context, result.at) : decideUnfinished(context);
      return withStopAwaited(jobKind, object, plan);
    },
    job: (object, view) =>
      otherManagerOf(jobKind, object) ? undefined : mpiControls(contextOf(object, view)),
  });
}
