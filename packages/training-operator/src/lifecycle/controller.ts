// The one engine that runs every kind of training job.
import type { TrainingJob } from '@headway-k8s/api';
import { PARKING_USE } from '@headway-k8s/api/internal';
import {
  defineController,
  describeFieldErrors,
  isDeleting,
  Node,
  podTrouble,
  progressing,
  settled,
  waiting,
  warningEvents,
} from '@headway-k8s/core';
import type { Controller, Decision, View } from '@headway-k8s/core';
import type { Framework } from '../frameworks/framework.js';
import { CHILD_USES, childrenOf } from '../replicas/children.js';
import { recordOf } from '../replicas/record.js';
import { slotsOf } from '../replicas/slots.js';
import { FLAGS, type Settings } from '../settings.js';
import { readJob } from '../spec/read.js';
import { jobErrors, managerOf, MULTIKUEUE, OUR_CONTROLLER } from '../spec/validate.js';
import { gangUses } from './companions.js';
import { decideFinished } from './finished.js';
import type { Situation } from './pass.js';
import { decideRunning } from './running.js';
import { trainingControls } from './stalls.js';
import { endingOf, StatusDraft } from './status.js';
import { decideSuspended, isSuspending } from './suspended.js';
import { deadline, verdictOf } from './verdict.js';
import { warningsOf } from './warnings.js';

/** The checks that can end a job come first, whatever state it is in. */
function decideUnfinished(situation: Situation): Decision<TrainingJob> {
  const { framework, object, children, record, view } = situation;
  const status = new StatusDraft(situation);
  const { job, errors: unreadable } = readJob(framework, object);
  // Work in progress is not failed for an edit that its owner can still take back.
  const hasBegun = object.status?.startTime !== undefined || children.pods.size > 0;
  const errors = unreadable ?? jobErrors(framework, job, { hasBegun });
  const pass = job && {
    ...situation,
    job,
    slots: slotsOf(view, framework, job, children.pods, record),
  };
  status.created(pass ? warningsOf(pass) : []);
  if (pass) status.count(pass);

  const invalid =
    errors.length > 0 && !hasBegun
      ? { failure: `it is invalid: ${describeFieldErrors(errors)}` }
      : undefined;
  // The Pods of a job that is marked suspended are being stopped, so how they end means nothing.
  const verdict =
    invalid ?? (pass && !status.is('Suspended') ? verdictOf(pass) : deadline(situation));
  if (verdict) {
    if (verdict.failure) status.failed(verdict.failure);
    else status.succeeded();
    return status.decided({ outcome: progressing });
  }

  if (isSuspending(situation, status)) return decideSuspended(situation, status);
  if (pass) return decideRunning(pass, status, errors);
  return status.decided({ outcome: waiting('InvalidSpec', describeFieldErrors(errors)) });
}

function decide(
  framework: Framework,
  settings: Settings,
  object: TrainingJob,
  view: View,
): Decision<TrainingJob> {
  const manager = managerOf(object);
  const ending = endingOf(object);
  if (manager !== OUR_CONTROLLER) {
    const message = `spec.runPolicy.managedBy leaves it to ${manager}.`;
    return {
      outcome: ending
        ? settled
        : waiting('ManagedElsewhere', message, { quiet: manager === MULTIKUEUE }),
    };
  }
  const children = childrenOf(view, object);
  if (isDeleting(object))
    return { outcome: podTrouble(view, [...children.pods.values()].filter(isDeleting)) ?? settled };

  const situation = { framework, settings, view, object, children, record: recordOf(object) };
  return ending
    ? decideFinished(situation, ending.lastTransitionTime)
    : decideUnfinished(situation);
}

export function controllerOf(framework: Framework, settings: Settings): Controller {
  const { kind, uses = [] } = framework;
  return defineController<TrainingJob>({
    kind,
    uses: [
      { kind, verbs: ['delete'] },
      { kind: Node, watch: true },
      warningEvents,
      PARKING_USE,
      ...CHILD_USES,
      ...gangUses(settings),
      ...uses,
    ],
    counters: ['replicaStatuses'],
    // Not the init container's template, which may hold anything.
    publishes: FLAGS.filter(({ takes }) => takes !== 'file').map(({ name }) => name),
    decide: (object, view) => decide(framework, settings, object, view),
    job(object, view) {
      if (managerOf(object) !== OUR_CONTROLLER) return undefined;
      const children = childrenOf(view, object);
      const record = recordOf(object);
      return trainingControls({ framework, settings, view, object, children, record });
    },
  });
}
