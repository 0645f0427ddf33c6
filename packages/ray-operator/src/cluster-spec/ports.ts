// Ray's ports: the defaults, and those that a spec gives.
import type { RayClusterSpec } from '@headway-k8s/api';
import type { Labels, Manifest, Service } from '@headway-k8s/core';
import { rayContainerOf, type GroupSpec } from './spec.js';

export const PORTS = {
  client: 10001,
  'gcs-server': 6379,
  dashboard: 8265,
  serve: 8000,
  metrics: 8080,
};

export function headPortsOf(spec: RayClusterSpec | undefined): { name: string; port: number }[] {
  const listed = ((spec && rayContainerOf(spec.headGroupSpec).ports) ?? []).map(
    ({ name, containerPort }) => [name || `${containerPort}-port`, containerPort] as const,
  );
  // The API server refuses two ports of one name or number.
  const hasMetrics = listed.some(([name, port]) => name === 'metrics' || port === PORTS.metrics);
  const metrics = hasMetrics ? [] : [['metrics', PORTS.metrics] as const];
  const ports = listed.length > 0 ? Object.fromEntries([...listed, ...metrics]) : PORTS;
  return Object.entries(ports)
    .map(([name, port]) => ({ name, port }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function servePortsOf(spec: RayClusterSpec) {
  return headPortsOf(spec).filter(({ name }) => /^serve(-|$)/.test(name));
}

/** The port on which the Serve proxy of a group's Pods takes HTTP requests. */
export function servePortOf(group: GroupSpec): number {
  const named = rayContainerOf(group).ports?.find(({ name }) => name === 'serve');
  return named?.containerPort ?? PORTS.serve;
}

export const AGENT_PORT = 52365;

export function portParam(params: Labels, flag: string, otherwise: number): number {
  return /^\d+$/.test(params[flag] ?? '') ? Number(params[flag]) : otherwise;
}

export function dashboardPortOf({ spec }: Pick<Manifest<Service>, 'spec'>) {
  return spec?.ports?.find(({ name }) => name === 'dashboard');
}
