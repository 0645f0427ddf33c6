import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { freePort } from '../network/ports.js';
import { requireDocker, type ProvidedCluster, type Provider } from './provider.js';

const IMAGE = 'rancher/k3s:v1.34.3-k3s1';
// The metrics server is disabled because discovery fails until it is up, which blocks the deletion
// of namespaces.
const COMMAND = ['server', '--disable=traefik', '--disable=metrics-server'];

async function startContainer(kubeconfig: string): Promise<ProvidedCluster> {
  const { TestContainers } = await import('testcontainers');
  const { K3sContainer } = await import('@testcontainers/k3s');
  const expose = async (port: number) => {
    await TestContainers.exposeHostPorts(port);
    return `host.testcontainers.internal:${port}`;
  };
  // host.testcontainers.internal resolves only in a container that started after a port was
  // exposed.
  await expose(await freePort());
  const container = await new K3sContainer(IMAGE).withCommand(COMMAND).start();
  const destroy = () => container.stop();
  await writeFile(kubeconfig, container.getKubeConfig(), { mode: 0o600 }).catch(
    async (error: unknown) => {
      await destroy();
      throw error;
    },
  );
  return { kubeconfig, route: { expose }, destroy };
}

/** Runs k3s in one container, which testcontainers removes even if this process is killed. */
export const k3s: Provider = async ({ onProgress, signal }, folder) => {
  await requireDocker('k3s', signal);
  onProgress?.(`Starting ${IMAGE}`);
  const starting = startContainer(join(folder, 'admin.kubeconfig'));
  return new Promise((resolve, reject) => {
    // An image pull cannot be cancelled and may take minutes, so an abort rejects at once and
    // removes the container later.
    const cancel = () => {
      reject(signal?.reason as Error);
      starting.then(({ destroy }) => destroy?.()).catch(() => undefined);
    };
    signal?.addEventListener('abort', cancel);
    void starting
      .then(resolve, (error: unknown) =>
        reject(new UserError(`Cannot start k3s: ${messageOf(error)}`)),
      )
      .finally(() => signal?.removeEventListener('abort', cancel));
  });
};
