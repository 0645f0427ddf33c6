import type { Labels } from '@headway-k8s/core';
import type { NodeType } from '../../cluster-spec/names.js';
import { AGENT_PORT, portParam, PORTS } from '../../cluster-spec/ports.js';
import { isAtLeast } from '../../cluster-spec/version.js';

const succeeds = (seconds: number, port: number, path: string) =>
  `wget --tries 1 -T ${seconds} -q -O- http://localhost:${port}/api/${path} | grep success`;

function healthCheck(type: NodeType, params: Labels, rayVersion: string | undefined) {
  const agent = portParam(params, 'dashboard-agent-listen-port', AGENT_PORT);
  if (isAtLeast(rayVersion, '2.53.0')) return { httpGet: { path: '/api/healthz', port: agent } };
  const checks = [succeeds(2, agent, 'local_raylet_healthz')];
  if (type === 'head')
    checks.push(succeeds(10, portParam(params, 'dashboard-port', PORTS.dashboard), 'gcs_healthz'));
  return { exec: { command: ['bash', '-c', checks.join(' && ')] } };
}

export function probesOf(type: NodeType, params: Labels, rayVersion: string | undefined) {
  const probe = {
    ...healthCheck(type, params, rayVersion),
    periodSeconds: 5,
    timeoutSeconds: type === 'head' ? 5 : 2,
    successThreshold: 1,
  };
  return {
    readinessProbe: { ...probe, initialDelaySeconds: 10, failureThreshold: 10 },
    livenessProbe: { ...probe, initialDelaySeconds: 30, failureThreshold: 120 },
  };
}
