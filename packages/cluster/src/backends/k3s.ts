import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { freePort } from '../network/ports.js';
import { requireDocker } from './docker.js';
import type { Provided, Provider } from './provider.js';

const IMAGE = 'rancher/k3s:v1.34.3-k3s1';
// Until the metrics server is up, its API makes discovery fail, and no namespace can be deleted.
const COMMAND = ['server', '--disable=traefik', '--disable=metrics-server'];

async function startContainer(kubeconfig: string): Promise<Provided> {
  const { TestContainers } = await import('testcontainers');
  const { K3sContainer } = await import('@testcontainers/k3s');
  const expose = async (port: number) => {
    await TestContainers.exposeHostPorts(port);
    return `host.testcontainers.internal:${port}`;
  };
  // A container learns that name only if some port was exposed before it started.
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

/** One container, which testcontainers removes even if this process is killed. */
export const k3s: Provider = async ({ onProgress, signal }, folder) => {
  await requireDocker('k3s', signal);
  onProgress?.(`Starting ${IMAGE}`);
  const starting = startContainer(join(folder, 'admin.kubeconfig'));
  return new Promise((resolve, reject) => {
    // A pull cannot be cancelled, and may take minutes.
    const giveUp = () => {
      reject(signal?.reason as Error);
      starting.then(({ destroy }) => destroy?.()).catch(() => undefined);
    };
    signal?.addEventListener('abort', giveUp);
    void starting
      .then(resolve, (error: unknown) =>
        reject(new UserError(`Cannot start k3s: ${messageOf(error)}`)),
      )
      .finally(() => signal?.removeEventListener('abort', giveUp));
  });
};
