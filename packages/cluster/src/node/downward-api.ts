import { ONE, parseQuantity, type Container, type Labels } from '@headway-k8s/core';
import { configError, type PodContext } from './runtime.js';

type DownwardApiContext = Pick<PodContext, 'pod' | 'podIP' | 'hostIP' | 'capacity'>;

export function fieldValue(path: string, { pod, podIP, hostIP }: DownwardApiContext): string {
  const { metadata, spec } = pod;
  const [, map, key] = /^metadata\.(labels|annotations)(?:\['(.+)'\])?$/.exec(path) ?? [];
  if (map) {
    const entries = metadata[map as 'labels' | 'annotations'] ?? {};
    return key === undefined ? asLines(entries) : (new Map(Object.entries(entries)).get(key) ?? '');
  }
  const value = new Map([
    ['metadata.name', metadata.name],
    ['metadata.namespace', metadata.namespace],
    ['metadata.uid', metadata.uid],
    ['spec.nodeName', spec.nodeName],
    ['spec.serviceAccountName', spec.serviceAccountName ?? ''],
    ['status.hostIP', hostIP],
    ['status.hostIPs', hostIP],
    ['status.podIP', podIP],
    ['status.podIPs', podIP],
  ]).get(path);
  if (value === undefined) throw configError(`the local node cannot provide the field ${path}`);
  return value;
}

function asLines(entries: Labels): string {
  const keys = Object.keys(entries).sort();
  return keys.map((key) => `${key}=${JSON.stringify(entries[key])}`).join('\n');
}

export function resourceValue(
  { resource, containerName, divisor }: Record<'resource', string> & ResourceOptions,
  { pod, capacity }: DownwardApiContext,
  own?: Container,
): string {
  const containers = [...pod.spec.containers, ...(pod.spec.initContainers ?? [])];
  const container = containerName ? containers.find(({ name }) => name === containerName) : own;
  if (!container)
    throw configError(`resourceFieldRef: no container is named "${containerName ?? ''}"`);

  const name = resource.slice(resource.indexOf('.') + 1);
  const quantity = resource.startsWith('limits.')
    ? (container.resources?.limits?.[name] ?? capacity[name])
    : container.resources?.requests?.[name];
  // The API server stores an absent divisor as "0".
  const unit = (parseQuantity(divisor) ?? 0n) || ONE;
  return String(((parseQuantity(quantity) ?? 0n) + unit - 1n) / unit);
}

type ResourceOptions = Partial<Record<'containerName' | 'divisor', string>>;
