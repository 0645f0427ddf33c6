import type { Labels } from '@headway-k8s/core';
import type { NodeType } from '../../cluster-spec/names.js';
import { AGENT_PORT, portParam, PORTS } from '../../cluster-spec/ports.js';
import { isAtLeast } from '../../cluster-spec/version.js';

const succeeds = (seconds: number, port: number, path: string) =>
  `wget --tries 1 -T ${seconds} -q -O- http://localhost:${port}/${path} | grep success`;

const agentPortOf = (params: Labels) =>
  portParam(params, 'dashboard-agent-listen-port', AGENT_PORT);
const rayletCheck = (params: Labels) =>
  succeeds(2, agentPortOf(params), 'api/local_raylet_healthz');
const allOf = (checks: readonly string[]) => ({
  exec: { command: ['bash', '-c', checks.join(' && ')] },
});

function healthCheck(type: NodeType, params: Labels, rayVersion: string | undefined) {
  if (isAtLeast(rayVersion, '2.53.0'))
    return { httpGet: { path: '/api/healthz', port: agentPortOf(params) } };
  const checks = [rayletCheck(params)];
  if (type === 'head')
    checks.push(
      succeeds(10, portParam(params, 'dashboard-port', PORTS.dashboard), 'api/gcs_healthz'),
    );
  return allOf(checks);
}

/** With `servePort`, the Pod is ready only while its Serve proxy takes requests there. */
export function probesOf(
  type: NodeType,
  params: Labels,
  rayVersion: string | undefined,
  servePort?: number,
) {
  const check = healthCheck(type, params, rayVersion);
  const timing = { periodSeconds: 5, timeoutSeconds: type === 'head' ? 5 : 2, successThreshold: 1 };
  const readiness =
    servePort === undefined
      ? { ...check, failureThreshold: 10 }
      : {
          ...allOf([rayletCheck(params), succeeds(10, servePort, '-/healthz')]),
          failureThreshold: 1,
        };
  return {
    readinessProbe: { ...readiness, ...timing, initialDelaySeconds: 10 },
    livenessProbe: { ...check, ...timing, initialDelaySeconds: 30, failureThreshold: 120 },
  };
}
