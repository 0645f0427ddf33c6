import { RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  errorIf,
  isDns1035Label,
  type FieldError,
  type Labels,
  type ObjectMeta,
  type ObjectName,
} from '@headway-k8s/core';
import type { ChildNames } from './spec.js';

/** A cluster that need not exist yet. */
export interface NamedCluster {
  readonly metadata: ObjectName;
  readonly spec?: RayClusterSpec;
  readonly childNames?: ChildNames;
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

export function headHost(
  cluster: NamedCluster,
  { clusterDomain }: { readonly clusterDomain: string },
): string {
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

/** Services are named after each of these kinds, with `maxLength` leaving room for the suffixes. */
export function nameErrors(
  { name, generateName = '' }: ObjectMeta,
  maxLength: number,
): FieldError[] {
  // In a webhook, the API server may be yet to add five characters to a prefix.
  const whole = name || `${generateName}xxxxx`;
  return errorIf(
    !isDns1035Label(whole) || whole.length > maxLength,
    'metadata.name',
    `must be at most ${maxLength} lower-case letters, digits and inner dashes, and start with a letter`,
  );
}
