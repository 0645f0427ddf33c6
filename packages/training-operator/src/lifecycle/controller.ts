// The one controller that runs every kind of `kubeflow.org/v1`.
import { MULTIKUEUE, type TrainingJob } from '@headway-k8s/api';
import {
  defineController,
  describeFieldErrors,
  isDeleting,
  nodeReadiness,
  podTrouble,
  progressing,
  settled,
  warningEvents,
} from '@headway-k8s/core';
import type { Controller, Decision, View } from '@headway-k8s/core';
import {
  JOB_CONTROLS_USE,
  managedElsewhere,
  otherManagerOf,
  resultOf,
  waitingForFix,
  withStopAwaited,
} from '@headway-k8s/jobs';
import { CHILD_USES, childrenOf } from '../replicas/children.js';
import type { TrainingJobContext } from '../replicas/context.js';
import { recordOf } from '../replicas/record.js';
import { replicaStates } from '../replicas/replica-state.js';
import { FLAGS, type TrainingSettings } from '../settings/settings.js';
import type { Framework } from '../spec/framework.js';
import { readJob } from '../spec/read.js';
import { jobErrors } from '../spec/validate.js';
import { gangUses } from './auxiliary.js';
import { decideFinished } from './finished.js';
import { deadline, terminationOf } from './result.js';
import { decideRunning } from './running.js';
import { trainingControls } from './stalls.js';
import { TrainingStatusDraft } from './status.js';
import { decideSuspended, isSuspending } from './suspended.js';
import { warningsOf } from './warnings.js';

/** The init container's template is not published, as it may hold a secret. */
export const PUBLISHED_FLAGS = Object.values(FLAGS)
  .filter(({ takes }) => takes !== 'file')
  .map(({ name }) => name);

/** The checks that can end a job come first, whatever state it is in. */
function decideUnfinished(context: TrainingJobContext): Decision<TrainingJob> {
  const { framework, object, children, record, view } = context;
  const status = new TrainingStatusDraft(context);
  const { job, errors: unreadable } = readJob(framework, object);
  // A job that has begun is not failed for an invalid edit, which its owner can still revert.
  const hasBegun = object.status?.startTime !== undefined || children.pods.size > 0;
  const errors = unreadable ?? jobErrors(framework, job, { hasBegun });
  const replicaContext = job && {
    ...context,
    job,
    replicas: replicaStates(view, framework, job, children.pods, record),
  };
  status.created(replicaContext ? warningsOf(replicaContext) : []);
  if (replicaContext) status.count(replicaContext);

  const invalid =
    errors.length > 0 && !hasBegun
      ? { failure: `it is invalid: ${describeFieldErrors(errors)}` }
      : undefined;
  // The Pods of a job that is marked suspended are being stopped, so how they end means nothing.
  const termination =
    invalid ??
    (replicaContext && !status.is('Suspended') ? terminationOf(replicaContext) : deadline(context));
  if (termination) {
    if (termination.failure) status.failed(termination.failure);
    else status.succeeded();
    return status.decided({ outcome: progressing });
  }

  if (isSuspending(context, status)) return decideSuspended(context, status);
  if (replicaContext) return decideRunning(replicaContext, status, errors);
  return status.decided({ outcome: waitingForFix('InvalidSpec', errors) });
}

function decide(
  framework: Framework,
  settings: TrainingSettings,
  object: TrainingJob,
  view: View,
): Decision<TrainingJob> {
  // The webhook refuses any manager but MultiKueue, so any other is reported in the wait
  // annotation.
  const quiet = otherManagerOf(framework.jobKind, object) === MULTIKUEUE;
  const elsewhere = managedElsewhere(framework.jobKind, object, { quiet });
  if (elsewhere) return { outcome: elsewhere };
  const result = resultOf(framework.jobKind, object);
  const children = childrenOf(object, view);
  if (isDeleting(object))
    return { outcome: podTrouble(view, [...children.pods.values()].filter(isDeleting)) ?? settled };

  const context = { framework, settings, view, object, children, record: recordOf(object) };
  return result ? decideFinished(context, result.at) : decideUnfinished(context);
}

export function trainingController(framework: Framework, settings: TrainingSettings): Controller {
  const { kind, uses = [] } = framework;
  return defineController<TrainingJob>({
    kind,
    uses: [
      { kind, verbs: ['delete'] },
      nodeReadiness,
      warningEvents,
      JOB_CONTROLS_USE,
      ...CHILD_USES,
      ...gangUses(settings),
      ...uses,
    ],
    counters: ['replicaStatuses'],
    publishes: PUBLISHED_FLAGS,
    decide: (object, view) =>
      withStopAwaited(framework.jobKind, object, decide(framework, settings, object, view)),
    job(object, view) {
      if (otherManagerOf(framework.jobKind, object)) return undefined;
      const children = childrenOf(object, view);
      const record = recordOf(object);
      return trainingControls({ framework, settings, view, object, children, record });
    },
  });
}
