import { apiVersionOf, errorIf, type FieldError, type Kind } from '@headway-k8s/core';
import { frameworkName, JOB_KINDS, type JobKind } from '@headway-k8s/jobs';
import { UNSUPPORTED_KINDS } from '../config/integrations.js';
import type { QueueSettings } from '../config/settings.js';
import { configuredKind } from './configured-kind.js';
import { parentKinds, type Scope } from './scope.js';

export function jobKindsFor({ frameworks, jobKinds }: QueueSettings): JobKind[] {
  const configured = jobKinds.map(configuredKind);
  const enabled = JOB_KINDS.filter(({ kind }) => frameworks?.includes(frameworkName(kind)) ?? true);
  // The file does not say what a kind's controller makes, so any job may be its child.
  const children = [...enabled, ...configured].map(({ kind }) => ({ kind }));
  return [...enabled, ...configured.map((jobKind) => ({ ...jobKind, children }))];
}

/** The kinds on which a queue's label would do nothing, each with the message that refuses it. */
export function kindsNotQueued(scope: Scope): { kind: Kind; why: string }[] {
  const { jobKinds, settings } = scope;
  const queued = parentKinds(scope).map(frameworkName);
  const external = settings.externalFrameworks.map(frameworkName);
  const turnedOff = JOB_KINDS.filter(({ kind }) => !queued.includes(frameworkName(kind)));
  const unsupported = UNSUPPORTED_KINDS.filter(
    (kind) =>
      !external.includes(frameworkName(kind)) &&
      !jobKinds.some(
        (it) => it.kind.kind === kind.kind && apiVersionOf(it.kind) === apiVersionOf(kind),
      ),
  );
  return [
    ...turnedOff.map(({ kind }) => ({
      kind,
      why: `a ${kind.kind} is not queued, as integrations.frameworks does not list ${frameworkName(kind)}`,
    })),
    ...unsupported.map((kind) => ({
      kind,
      why: `queueing a ${kind.kind} of ${apiVersionOf(kind)} is not supported`,
    })),
  ];
}

/** Kueue would queue these kinds, so whoever lists them expects their Pods to take quota. */
export function unqueuedFrameworkWarnings(scope: Scope): FieldError[] {
  const notQueued = kindsNotQueued(scope).map(({ kind }) => frameworkName(kind));
  const queued = scope.jobKinds.map(({ kind }) => frameworkName(kind));
  const listed = (scope.settings.frameworks ?? []).filter(
    (name) => notQueued.includes(name) && !queued.includes(name),
  );
  return errorIf(
    listed.length > 0,
    'integrations.frameworks',
    `${listed.join(', ')} cannot be queued. One that has no queue label runs outside every quota, even where a LocalQueue is named default. Limit them with a ResourceQuota, and take them off this list.`,
  );
}
