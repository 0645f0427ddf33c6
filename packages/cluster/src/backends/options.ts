import { isIP } from 'node:net';
import { UserError } from '@headway-k8s/core/runtime';
import { BACKENDS, type Backend, type ClusterOptions } from '../cluster.js';
import { checkPodOptions } from '../launcher/pod-options.js';

const HONOURED_BY: Partial<Record<keyof ClusterOptions, readonly Backend[]>> = {
  binaries: ['local'],
  flags: ['local'],
  images: ['local'],
  kubeconfig: ['kind', 'existing'],
  hostAddress: ['existing'],
};

/**
 * The local backend is the default on Linux only, because Kubernetes publishes no control plane for
 * other systems.
 */
export function defaultBackend(platform = process.platform): Backend {
  return platform === 'linux' ? 'local' : 'k3s';
}

export function checkOptions(backend: Backend, options: ClusterOptions): void {
  if (!BACKENDS.includes(backend)) {
    throw new UserError(`backend must be one of ${BACKENDS.join(', ')}, not "${backend}".`);
  }
  for (const [name, backends] of Object.entries(HONOURED_BY)) {
    if (options[name as keyof ClusterOptions] === undefined || backends.includes(backend)) continue;
    throw new UserError(`${name} needs the ${backends.join(' or ')} backend, not ${backend}.`);
  }

  const { pods, nodes, kubeconfig, hostAddress } = options;
  const modes = [backend === 'local' ? 'process' : 'container', 'simulated'];
  if (!modes.includes(pods)) {
    throw new UserError(
      `On the ${backend} backend, pods must be ${modes.join(' or ')}, not "${pods}".`,
    );
  }
  if (pods === 'container' && nodes !== undefined) {
    throw new UserError(`On the ${backend} backend, nodes needs pods to be simulated.`);
  }
  checkPodOptions(options);

  if (kubeconfig === '' || (backend === 'existing' && !kubeconfig)) {
    throw new UserError(
      `The ${backend} backend needs a kubeconfig to be named. It never takes $KUBECONFIG or ~/.kube/config.`,
    );
  }
  if (hostAddress !== undefined && (isIP(hostAddress) !== 4 || hostAddress === '0.0.0.0')) {
    throw new UserError(
      `hostAddress must be an IPv4 address of this machine, not "${hostAddress}".`,
    );
  }
}
