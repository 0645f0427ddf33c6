// How samples are put on the cluster and read back.
import { randomBytes } from 'node:crypto';
import { defineKind } from '@headway-k8s/core';
import type { Amounts } from './samples.js';

export const K = 'kueue.x-k8s.io/';
const CLUSTER_SCOPED = [
  'AdmissionCheck',
  'ClusterQueue',
  'DeviceClass',
  'PersistentVolume',
  'PriorityClass',
  'ProvisioningRequestConfig',
  'ResourceFlavor',
  'ResourceSlice',
  'RuntimeClass',
  'Topology',
  'WorkloadPriorityClass',
];

export function kindOf({ apiVersion, kind }) {
  const [version, group = ''] = apiVersion.split('/').reverse();
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
  const namespaced = !CLUSTER_SCOPED.includes(kind);
  return defineKind({ group, version, kind, plural, namespaced });
}

export const QUEUE_API = `${K}v1beta2`;
export const Workload = kindOf({ apiVersion: QUEUE_API, kind: 'Workload' });

export const ofKind = (documents, wanted: string) =>
  documents.filter(({ kind }) => kind === wanted);

export const inNamespace = (document, namespace?: string) => ({
  ...document,
  metadata: { ...document.metadata, namespace },
});

export const at = (object, path: string) =>
  path.split('.').reduce((value, key) => value?.[key], object);

/**
 * Samples share cluster-wide names and the namespace `default`. This drops the namespace, and
 * gives one suffix to each such name, wherever it is defined or referred to.
 */
export function apart(documents, suffix = randomBytes(3).toString('hex')) {
  const names = documents
    .filter(({ kind }) => CLUSTER_SCOPED.includes(kind))
    .map(({ metadata }) => metadata.name);
  const renamed = (name: string) => (names.includes(name) ? `${name}-${suffix}` : name);
  return JSON.parse(JSON.stringify(documents), (key, value) => {
    if (key === 'onFlavors') return value.map(renamed);
    if (['name', 'clusterQueue', 'topologyName'].includes(key)) return renamed(value);
    return key === 'namespace' ? undefined : value;
  });
}

const UNITS = { '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

export function numberOf(quantity): number {
  const [, digits, unit] = /^([\d.]+)(\D*)$/.exec(String(quantity));
  return unit === 'm' ? digits / 1000 : digits * UNITS[unit];
}

export const mapValues = (map = {}, change) =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));

export const numbersOf = (quantities): Amounts => mapValues(quantities, numberOf);

/** As `Status/Reason`. */
export function conditionOf({ status }, wanted: string) {
  const condition = status?.conditions?.find(({ type }) => type === wanted);
  return condition && `${condition.status}/${condition.reason}`;
}
