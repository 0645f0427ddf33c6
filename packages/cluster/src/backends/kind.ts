import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { runProgram } from '../host.js';
import { requireDocker, type Provider, type Route } from './provider.js';
import { routeByAddress, routeByName } from './routes.js';

/**
 * Docker in a virtual machine has a DNS name for the host. Native Docker reaches the host at the
 * network's gateway.
 */
async function routeFromNodes(engineSystem: string): Promise<Route> {
  if (process.platform !== 'linux' || engineSystem === 'Docker Desktop') {
    return routeByName('host.docker.internal');
  }
  const format = '{{range .IPAM.Config}}{{.Gateway}} {{end}}';
  const gateways = await runProgram('docker', ['network', 'inspect', 'kind', '--format', format]);
  const gateway = gateways.split(/\s+/).find((address) => isIP(address) === 4);
  if (!gateway) throw new Error('the Docker network "kind" has no IPv4 gateway');
  return routeByAddress(gateway);
}

/** Creates a cluster with the `kind` on PATH, or uses the running one whose kubeconfig is given. */
export const kind: Provider = async ({ kubeconfig: given, onProgress, signal }, folder) => {
  const engineSystem = await requireDocker('kind', signal);
  if (given) return { kubeconfig: resolve(given), route: await routeFromNodes(engineSystem) };

  // Without --kubeconfig, kind would edit the user's own kubeconfig.
  const kubeconfig = join(folder, 'admin.kubeconfig');
  const name = `headway-${randomBytes(4).toString('hex')}`;
  const cluster = ['cluster', `--name=${name}`, `--kubeconfig=${kubeconfig}`];
  const destroy = () => runProgram('kind', ['delete', ...cluster]);
  onProgress?.(`Creating the kind cluster ${name}`);
  try {
    await runProgram('kind', ['create', ...cluster, '--wait=3m'], { signal });
    const route = await routeFromNodes(engineSystem);
    return { kubeconfig, route, destroy, deleteCommand: ['kind', 'delete', ...cluster] };
  } catch (error) {
    await destroy().catch(() => undefined);
    throw new UserError(`Cannot create a kind cluster: ${messageOf(error)}`);
  }
};
