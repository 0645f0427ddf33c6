// A manifest that is applied again knows nothing of its job's admission, and would undo it.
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
import { ADDED_ANNOTATION, recordOf, sameToleration, type Added } from './start-record.js';

/** By prefix, as another version of the operator may have started the job. */
const QUEUE_MARK = /^(kueue\.x-k8s\.io\/|headway\.dev\/queued-)/;

/** These apply a manifest by an ordinary patch. */
const CLIENT_SIDE_APPLIERS = ['kubectl-client-side-apply', 'argocd-controller'];

/** The API server has already given the changed field to whoever is changing it. */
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

function keepAdded(job: Draft<KubeObject>, old: KubeObject, source: PodSetSource, added: Added) {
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
  source.countPaths?.forEach((path, index) => {
    if (size && valueAt(job, path) === size.was[index]) setAt(job, path, size.granted);
  });
}

/** Gives an update of a running job back what its admission added. A suspension by hand stands. */
export function keepAdmission(jobKind: JobKind, job: Draft<KubeObject>, old: KubeObject): void {
  if (isSuspended(jobKind, old)) return;
  if (isSuspended(jobKind, job)) {
    if (!isSuspendedByManifest(jobKind, job)) return;
    setSuspended(jobKind, job, false);
  }
  keepIfMissing(job, old, ['metadata', 'annotations', ADDED_ANNOTATION]);
  const record = recordOf(old);
  const paths = new Map(jobKind.podSets(old).map(({ name, path }) => [name, path.join()]));
  for (const source of jobKind.podSets(job)) {
    const added = record.get(podSetNameOf(source));
    if (added && paths.get(source.name) === source.path.join()) keepAdded(job, old, source, added);
  }
}
