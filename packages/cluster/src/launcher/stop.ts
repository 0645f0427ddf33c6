import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@headway-k8s/core/runtime';
import { signalProcess } from '../host.js';
import { StateDirectory } from './state-directory.js';

const STOP_TIMEOUT_MS = 15_000;

/**
 * Stops the process that runs a cluster in this folder, which stops the cluster. Returns false if
 * none was running. Files left by a dead cluster are removed either way.
 */
export async function stopLocalCluster(stateDirectory: string): Promise<boolean> {
  const state = new StateDirectory(resolve(stateDirectory));
  const launcher = await state.launcher();
  if (launcher) {
    if (!signalProcess(launcher, 'SIGTERM') && (await state.launcher())) {
      throw new UserError(`The cluster in ${state.path} belongs to another user.`);
    }
    const killAt = Date.now() + STOP_TIMEOUT_MS;
    while ((await state.launcher()) === launcher) {
      if (Date.now() > killAt) signalProcess(launcher, 'SIGKILL');
      await sleep(50);
    }
  }
  if (!(await state.launcher())) await state.clear();
  return launcher !== undefined;
}
