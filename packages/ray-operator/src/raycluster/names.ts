import { RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import type { Labels, ObjectName } from '@headway-k8s/core';
import type { ClusterSettings } from './settings.js';

/** A cluster that need not exist yet. */
export interface NamedCluster {
  readonly metadata: ObjectName;
  readonly spec?: RayClusterSpec;
}

export type NodeType = 'head' | 'worker';

export const HEAD_GROUP = 'headgroup';
export const CREATOR = 'kuberay-operator';

export const shortName = (name: string) => name.slice(-50).replace(/^[^a-zA-Z]/, 'r');
export const shortLabel = (value: string) => value.slice(-63).replace(/^[^a-zA-Z0-9]/, 'r');

export function podName(prefix: string, type: NodeType): string {
  return `${prefix.slice(0, 50).toLowerCase()}-${type}`;
}

export function headServiceName({ metadata, spec }: NamedCluster): string {
  return spec?.headGroupSpec.headService?.metadata?.name || `${metadata.name}-head-svc`;
}

export function headHost(cluster: NamedCluster, { clusterDomain }: ClusterSettings): string {
  return `${headServiceName(cluster)}.${cluster.metadata.namespace ?? ''}.svc.${clusterDomain}`;
}

export function childLabels({ metadata }: NamedCluster): Labels {
  return {
    [RayLabel.cluster]: metadata.name,
    [RayLabel.application]: 'kuberay',
    [RayLabel.createdBy]: CREATOR,
  };
}

export function identityLabels(cluster: NamedCluster, type: NodeType): Labels {
  const identifier = shortLabel(`${cluster.metadata.name}-${type}`);
  return { ...childLabels(cluster), [RayLabel.identifier]: identifier };
}
