// Finds the Pods of any kind of job, by labels, so that no namespace's Pods are ever listed whole.
import { JobSetLabel, QueueLabel, TrainingLabel } from '@headway-k8s/api';
import { jobKindOf, LeaderWorkerSet, LeaderWorkerSetLabel } from '@headway-k8s/jobs';
import {
  byName,
  controllerOf,
  DEFAULT_CONTAINER,
  isLabelKey,
  isLabelValue,
  metadataOf,
} from '@headway-k8s/core';
import { Pod, type Kind, type KubeObject, type Labels, type ObjectName } from '@headway-k8s/core';
import { KEPT_FOR, Snapshot, stallRecordOf } from '@headway-k8s/core/internal';
import type { Discovery } from '../cluster/discovery.js';
import type { Connection } from '../cluster/connection.js';
import type { Listing, Reader } from '../cluster/reader.js';
import { isExactly } from '../cluster/ref.js';

export interface PodSource {
  readonly discovery: Discovery;
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined>;
  list<T extends KubeObject>(
    kind: Kind<T>,
    query: { readonly namespace?: string; readonly labels: Labels },
  ): Promise<readonly T[]>;
}

/** `onUnseen` is called with each thing that cannot be read. */
export function podSourceOn(
  { client, discovery }: Connection,
  reader: Reader,
  onUnseen: (what: string) => void,
): PodSource {
  // Owners are cached, since many Pods share one and its own owner does not change.
  const owners = new Snapshot(client, discovery.notInstalled);
  const noted = <T>({ found = [], unseen }: Partial<Listing<T>>) => {
    if (unseen) onUnseen(unseen);
    return found;
  };
  return {
    discovery,
    async get(kind, { name, namespace }) {
      const reading =
        kind.kind === Pod.kind
          ? reader.list(kind, { namespace, fields: { 'metadata.name': name } })
          : owners.get(kind, { name, namespace });
      return noted(await reading).at(-1);
    },
    list: async (kind, { namespace, labels }) =>
      noted(await reader.list(kind, { namespace, labels: { matchLabels: labels } })),
  };
}

const MAX_OWNERS = 4;
const MAX_TEMPLATES = 8;

/** The container that `kubectl logs` would choose. */
export function defaultContainer({ metadata, spec }: Pod): string | undefined {
  const named = metadata.annotations?.[DEFAULT_CONTAINER];
  return (spec.containers.find(({ name }) => name === named) ?? spec.containers[0])?.name;
}

function isLabels(value: unknown): value is Labels {
  const entries = typeof value === 'object' && value ? Object.entries(value) : [];
  return (
    entries.length > 0 &&
    entries.every(
      ([key, text]) => isLabelKey(key) && typeof text === 'string' && isLabelValue(text),
    )
  );
}

function* templateLabels(value: unknown): Generator {
  if (typeof value !== 'object' || !value) return;
  const { metadata, spec } = value as Partial<Pod>;
  if (spec?.containers) yield metadata?.labels;
  else for (const inner of Object.values(value)) yield* templateLabels(inner);
}

/** The labels that its Pods are likely to have. */
function likelySelectors(object: KubeObject): Labels[] {
  const { name, uid } = object.metadata;
  const { spec } = object as { spec?: { selector?: { matchLabels?: unknown } } };
  return [
    { [QueueLabel.podJobUid]: uid },
    ...[JobSetLabel.name, TrainingLabel.job, 'app.kubernetes.io/instance'].map((key) => ({
      [key]: name,
    })),
    ...(isExactly(object, LeaderWorkerSet) ? [{ [LeaderWorkerSetLabel.name]: name }] : []),
    spec?.selector?.matchLabels,
    ...[...templateLabels(spec)].slice(0, MAX_TEMPLATES),
  ].filter(isLabels);
}

async function descendsFrom(source: PodSource, pod: Pod, { metadata }: KubeObject) {
  let child: KubeObject | undefined = pod;
  for (let step = 0; child && step < MAX_OWNERS; step++) {
    if (child.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid)) return true;
    const owner = controllerOf(child);
    const kind: Kind | undefined = owner && source.discovery.kindOf(owner);
    child =
      owner &&
      kind &&
      (await source.get(metadataOf(kind), { name: owner.name, namespace: metadata.namespace }));
  }
  return false;
}

/**
 * A job's Pods, in order of name. For an unknown kind they are found by its selector, its templates
 * or its name.
 */
export async function podsOf(source: PodSource, object: KubeObject): Promise<Pod[]> {
  if (isExactly(object, Pod)) return [object as Pod];
  const { name, namespace, uid } = object.metadata;
  if (!namespace) return [];
  const known = jobKindOf(object)?.podSelectors(object);
  const kept = stallRecordOf(object).action ? [{ [KEPT_FOR]: uid }] : [];
  const found = await Promise.all([
    ...[...(known ?? likelySelectors(object)), ...kept].map((labels) =>
      source.list(Pod, { namespace, labels }),
    ),
    known ? undefined : source.get(Pod, { name, namespace }),
  ]);
  const pods = [...new Map(found.flat().map((pod) => [pod?.metadata.uid, pod])).values()]
    .filter((pod) => pod !== undefined)
    .sort(byName);
  if (known) return pods;
  const isOwn = await Promise.all(pods.map((pod) => descendsFrom(source, pod, object)));
  return pods.filter((_, index) => isOwn[index]);
}
