import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import type { Backend } from '../cluster.js';
import { runProgram } from '../host.js';

/** Gives the name of the system that the engine runs on. */
export async function requireDocker(backend: Backend, signal?: AbortSignal): Promise<string> {
  const ask = (...args: string[]) => runProgram('docker', args, { signal });
  try {
    // With a format, `docker info` may exit 0 though no engine answers.
    await ask('version');
    return (await ask('info', '--format', '{{.OperatingSystem}}')).trim();
  } catch (error) {
    throw new UserError(
      `The ${backend} backend needs Docker, which is missing or not running: ${messageOf(error)}`,
    );
  }
}
