// Waits that any kind of job can have and no operator can end: a suspension, a finalizer, another manager.
import { isDeleting, type KubeObject } from '@headway-k8s/core';
import { fieldName } from '@headway-k8s/jobs';
import { suspendPathOf } from '../objects/job-state.js';
import { refOf, timeOf } from '../cluster/ref.js';
import type { Diagnosis } from './diagnosis.js';
import { type Finding } from './report.js';

/** The garbage collector's finalizer, which it removes once the children are gone. */
const FOREGROUND = 'foregroundDeletion';

function writerOf({ metadata }: KubeObject, field: string) {
  return metadata.managedFields?.findLast(({ fieldsV1 }) =>
    JSON.stringify(fieldsV1 ?? {}).includes(JSON.stringify(field)),
  );
}

export function suspension(diagnosis: Diagnosis, object: KubeObject): Finding {
  const { manager, time } = writerOf(object, 'f:suspend') ?? {};
  const owner = object.metadata.ownerReferences?.find(({ controller }) => controller);
  const ref = refOf(object);
  return {
    reason: 'Suspended',
    message: `${fieldName(suspendPathOf(object) ?? [])} is true, and no queue will resume it.`,
    object: ref,
    since: timeOf(time),
    facts: manager ? [`It was set by the client ${manager}.`] : [],
    blockers: owner
      ? [{ ...ref, apiVersion: owner.apiVersion, kind: owner.kind, name: owner.name }]
      : [],
    wakes: 'a change to that field',
    next: { advice: 'Resume it', command: diagnosis.command('headway', 'resume', ref) },
  };
}

export function deletionHold(diagnosis: Diagnosis, object: KubeObject): Finding | undefined {
  const { finalizers = [], deletionTimestamp } = object.metadata;
  if (!isDeleting(object) || finalizers.length === 0) return undefined;
  const ref = refOf(object);
  const common = { object: ref, since: timeOf(deletionTimestamp) };
  const held = finalizers.filter((name) => name !== FOREGROUND);
  const [first] = held;
  if (!first) {
    return { ...common, reason: 'ChildrenTerminating', message: 'It goes once its children have.' };
  }
  // The `test` operation keeps the patch from removing another finalizer if the list has changed.
  const path = `/metadata/finalizers/${finalizers.indexOf(first)}`;
  const removal = JSON.stringify([
    { op: 'test', path, value: first },
    { op: 'remove', path },
  ]);
  return {
    ...common,
    reason: 'FinalizerPending',
    message: `It is deleted, but is kept by the finalizer ${held.join(' and ')}.`,
    facts: held.flatMap((name) => {
      const manager = writerOf(object, `v:${JSON.stringify(name)}`)?.manager;
      return manager ? [`${name} was added by the client ${manager}.`] : [];
    }),
    wakes: 'the removal of that finalizer',
    next: {
      advice: `Start the controller that owns ${first}. If it is gone for good, skip its cleanup`,
      command: diagnosis.command('kubectl', 'patch', ref, '--type=json', '-p', removal),
    },
  };
}

/** No controller registers its `managedBy` name, so the only sign of one is what it has written. */
export function withSignsOfManager(finding: Finding, object: KubeObject): Finding {
  if (finding.reason !== 'ManagedElsewhere') return finding;
  const { managedFields = [], creationTimestamp } = object.metadata;
  const { manager, time } =
    managedFields.findLast(({ subresource }) => subresource === 'status') ?? {};
  const sign = manager
    ? `Its status was last changed by the client ${manager}, at ${time ?? 'an unknown time'}.`
    : 'Nothing has ever written its status, so that controller does not seem to run here.';
  return {
    ...finding,
    since: timeOf(creationTimestamp),
    facts: [sign],
    wakes: 'that controller alone',
  };
}
