// The objects that a Pod names, and cannot start without.
import {
  ConfigMap,
  PersistentVolumeClaim,
  PriorityClass,
  Secret,
  ServiceAccount,
} from '../../objects/built-in-kinds.js';
import type { Kind } from '../../objects/kind.js';
import { isJsonObject } from '../../objects/merge-patch.js';

export interface PodReference {
  readonly kind: Kind;
  readonly name: string;
  /** Those that it must have, if it is a Secret or a ConfigMap. */
  readonly keys: readonly string[];
}

// The API server stores a job's Pod templates unchecked, so any value may stand anywhere.
const fieldOf = (value: unknown, name: string): unknown =>
  isJsonObject(value) ? value[name] : undefined;
const itemsOf = (value: unknown, name: string): readonly unknown[] => {
  const list = fieldOf(value, name);
  return Array.isArray(list) ? list : [];
};

function referenceIn(selector: unknown, kind: Kind, nameField = 'name'): PodReference[] {
  const name = fieldOf(selector, nameField);
  if (!name || typeof name !== 'string' || fieldOf(selector, 'optional') === true) return [];
  const keys = [selector, ...itemsOf(selector, 'items')].map((one) => fieldOf(one, 'key'));
  return [{ kind, name, keys: keys.filter((key) => typeof key === 'string') }];
}

const ofVolume = (volume: unknown) => [
  ...referenceIn(fieldOf(volume, 'secret'), Secret, 'secretName'),
  ...referenceIn(fieldOf(volume, 'configMap'), ConfigMap),
  ...referenceIn(fieldOf(volume, 'persistentVolumeClaim'), PersistentVolumeClaim, 'claimName'),
  ...referenceIn(fieldOf(fieldOf(volume, 'csi'), 'nodePublishSecretRef'), Secret),
  ...itemsOf(fieldOf(volume, 'projected'), 'sources').flatMap((source) => [
    ...referenceIn(fieldOf(source, 'secret'), Secret),
    ...referenceIn(fieldOf(source, 'configMap'), ConfigMap),
  ]),
];

const ofContainer = (container: unknown) => [
  ...itemsOf(container, 'env').flatMap((variable) => [
    ...referenceIn(fieldOf(fieldOf(variable, 'valueFrom'), 'secretKeyRef'), Secret),
    ...referenceIn(fieldOf(fieldOf(variable, 'valueFrom'), 'configMapKeyRef'), ConfigMap),
  ]),
  ...itemsOf(container, 'envFrom').flatMap((source) => [
    ...referenceIn(fieldOf(source, 'secretRef'), Secret),
    ...referenceIn(fieldOf(source, 'configMapRef'), ConfigMap),
  ]),
];

/** What the kubelet needs for a Pod's volumes and variables. A Pod starts without a pull Secret. */
export function referencesToRun(podSpec: unknown): PodReference[] {
  return [
    ...itemsOf(podSpec, 'volumes').flatMap(ofVolume),
    ...['initContainers', 'containers'].flatMap((list) =>
      itemsOf(podSpec, list).flatMap(ofContainer),
    ),
  ];
}

/** What the API server needs to create a Pod, besides its RuntimeClass. */
export function referencesToCreate(podSpec: unknown): PodReference[] {
  const account = fieldOf(podSpec, 'serviceAccountName') ? 'serviceAccountName' : 'serviceAccount';
  return [
    // Every namespace gets this account, though a new one not at once.
    ...referenceIn(podSpec, ServiceAccount, account).filter(({ name }) => name !== 'default'),
    ...referenceIn(podSpec, PriorityClass, 'priorityClassName'),
  ];
}
