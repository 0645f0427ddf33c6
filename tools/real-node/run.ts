// `npm run test:node`. Building needs the network, and all the rest runs where there is none.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { locateBinaries } from '@headway-k8s/cluster/internal';
import { Node } from '@headway-k8s/core';
import { findTool } from '../../e2e/harness/cache.js';
import { patiently } from '../../e2e/harness/patiently.js';
import { HOST_ADDRESS, NODE_NAME } from './addresses.js';
import { startControlPlane } from './control-plane.js';
import { buildGuestDisk } from './guest/disk.js';
import { createGuestNetwork, startGuest } from './guest/qemu.js';
import { guestSettings } from './guest/settings.js';
import { NODE_CACHE, say } from './host.js';
import { buildImages, buildJobImages } from './images.js';
import { installHostPackages } from './install.js';
import { serveImages } from './registry.js';

const BOOT_MS = 15 * 60_000;
const RUN = join(NODE_CACHE, 'run');

const OWN_FILES = ['--suite=real-node'];
/** What the `kind` workflow runs, with operators from their charts and images. */
const SUITE = ['--selectProjects=e2e', '--images=built'];

/** The arguments for Jest of each part. */
export const PARTS: Record<string, string[]> = {
  charts: ['e2e/real-node/charts', ...OWN_FILES],
  suite: [
    'e2e/jobset/lifecycle',
    'e2e/queue/jobs.test',
    'e2e/ray/jobs',
    'e2e/training/engine',
    ...SUITE,
  ],
  troubles: ['e2e/real-node/troubles', ...OWN_FILES],
  causes: ['e2e/real-node/causes', ...OWN_FILES],
};
/** The other parts run no operator on the Node. */
export const PARTS_WITH_IMAGES = ['charts', 'suite'];

export async function build(
  checkout: string,
  options: { realBases: boolean; operators: boolean },
): Promise<void> {
  installHostPackages();
  if (!findTool('helm')) throw new Error('helm is not on PATH, and could not be installed.');
  await locateBinaries({ onProgress: say });
  buildGuestDisk();
  buildJobImages();
  if (options.operators) buildImages(checkout, options);
}

/** Starts the cluster in this network namespace, and runs each command with it. Gives those that failed. */
export async function runOnNode(commands: Record<string, string[]>): Promise<string[]> {
  const scratch = join(RUN, 'scratch');
  const state = join(RUN, 'state');
  rmSync(RUN, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  createGuestNetwork();
  await serveImages();
  say('Starting the control plane');
  const { cluster, credentials } = await startControlPlane(scratch, state);

  say(`Booting the Node. Logs are in ${join(state, 'logs')}`);
  const guest = startGuest({
    image: buildGuestDisk(),
    settings: guestSettings(credentials),
    consoleLog: join(state, 'logs/guest.log'),
    scratch,
  });
  const ended = once(guest, 'exit').then(() => Promise.reject(new Error('QEMU has ended.')));
  const isReady = async (): Promise<void> => {
    const conditions = (await cluster.client.get(Node, { name: NODE_NAME }))?.status?.conditions;
    if (!conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'))
      throw new Error('The Node did not turn Ready.');
  };
  const programs = [dirname(findTool('helm') ?? ''), dirname(cluster.kubectl), process.env.PATH];
  const env = {
    ...process.env,
    PATH: programs.join(delimiter),
    KUBECONFIG: cluster.kubeconfig,
    HEADWAY_TEST_BACKEND: 'existing',
    HEADWAY_TEST_HOST_ADDRESS: HOST_ADDRESS,
    HEADWAY_TEST_KUBECONFIG: cluster.kubeconfig,
    HEADWAY_TEST_NODE_FOLDER: scratch,
  };

  try {
    await Promise.race([ended, patiently(isReady, BOOT_MS, 1000)]);
    const failed = [];
    for (const [name, [command, ...args]] of Object.entries(commands)) {
      say(`Running ${name}`);
      const exit = once(spawn(command, args, { env, stdio: 'inherit' }), 'exit');
      const [code] = await Promise.race([ended, exit]);
      if (code !== 0) failed.push(name);
    }
    return failed;
  } finally {
    guest.kill('SIGKILL');
    await cluster.stop();
    rmSync(scratch, { recursive: true });
  }
}
