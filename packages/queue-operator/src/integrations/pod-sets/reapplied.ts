// Protects a running job from its own manifest being applied again, which would undo what admission
// added.
import { draftOf, type Draft, type KubeObject, type Labels } from '@headway-k8s/core';
import {
  isSuspended,
  podSetNameOf,
  setAt,
  setSuspended,
  templateAt,
  valueAt,
  type JobKind,
  type Path,
  type PodSetSource,
} from '@headway-k8s/jobs';
import { ADDED_ANNOTATION, recordOf, sameToleration, type PodSetChanges } from './start-record.js';

/**
 * The queue's labels and annotations are matched by prefix, as another version may have started the
 * job.
 */
const QUEUE_MARK = /^(kueue\.x-k8s\.io\/|headway\.dev\/queued-)/;

/** The field managers that apply a manifest by an ordinary patch. */
const CLIENT_SIDE_APPLIERS = ['kubectl-client-side-apply', 'argocd-controller'];

/**
 * Whether an apply set the suspend field. By now the API server has given the field to whoever is
 * changing it.
 */
function isSuspendedByManifest({ suspendPath }: JobKind, { metadata }: KubeObject): boolean {
  const field = suspendPath.map((step) => `f:${step}`);
  return (metadata.managedFields ?? []).some(
    ({ operation, manager = '', fieldsV1 }) =>
      (operation === 'Apply' || CLIENT_SIDE_APPLIERS.includes(manager)) &&
      valueAt(fieldsV1, field) !== undefined,
  );
}

function keepIfMissing(job: Draft<KubeObject>, old: KubeObject, path: Path): void {
  const value = valueAt(old, path);
  if (value !== undefined && valueAt(job, path) === undefined) setAt(job, path, draftOf(value));
}

function keepAdded(
  job: Draft<KubeObject>,
  old: KubeObject,
  source: PodSetSource,
  added: PodSetChanges,
) {
  const { labels = [], annotations = [], nodeSelector, tolerations, size } = added;
  if (added.template) keepIfMissing(job, old, source.path);
  const template = templateAt(job, source);
  if (!template) return;
  const { metadata } = templateAt(old, source) ?? {};
  const marks = (map: Labels = {}) => Object.keys(map).filter((key) => QUEUE_MARK.test(key));
  const entries = [
    ...[...marks(metadata?.labels), ...labels].map((key) => ['metadata', 'labels', key]),
    ...[...marks(metadata?.annotations), ...annotations].map((key) => [
      'metadata',
      'annotations',
      key,
    ]),
    ...nodeSelector.map((key) => ['spec', 'nodeSelector', key]),
  ];
  for (const entry of entries) keepIfMissing(job, old, [...source.path, ...entry]);

  const given = template.spec?.tolerations ?? [];
  const lost = tolerations.filter((one) => !given.some((other) => sameToleration(one, other)));
  if (lost.length > 0) setAt(job, [...source.path, 'spec', 'tolerations'], [...given, ...lost]);
  const gates = template.spec?.schedulingGates ?? [];
  const lifted = (added.gates ?? []).filter((name) => !gates.some((gate) => gate.name === name));
  if (lifted.length > 0)
    setAt(
      job,
      [...source.path, 'spec', 'schedulingGates'],
      [...gates, ...lifted.map((name) => ({ name }))],
    );

  source.countPaths?.forEach((path, index) => {
    if (size && valueAt(job, path) === size.was[index]) setAt(job, path, size.granted);
  });
}

/**
 * Puts back what admission added, if an update of a running job drops it or edits its record. A
 * suspension by hand is left alone.
 */
export function keepAdmission(jobKind: JobKind, job: Draft<KubeObject>, old: KubeObject): void {
  if (isSuspended(jobKind, old)) return;
  if (isSuspended(jobKind, job)) {
    if (!isSuspendedByManifest(jobKind, job)) return;
    setSuspended(jobKind, job, false);
  }
  const recorded = old.metadata.annotations?.[ADDED_ANNOTATION];
  setAt(job, ['metadata', 'annotations', ADDED_ANNOTATION], recorded);
  jobKind.rendering?.keepAdmission(job, old);
  const record = recordOf(old);
  const paths = new Map(jobKind.podSets(old).map(({ name, path }) => [name, path.join()]));
  for (const source of jobKind.podSets(job)) {
    const added = record.get(podSetNameOf(source));
    if (added && paths.get(source.name) === source.path.join()) keepAdded(job, old, source, added);
  }
}
