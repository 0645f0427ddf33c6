import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import type { Backend, ClusterOptions } from '../cluster.js';
import { runProgram } from '../host.js';

/** How a cluster reaches this machine's loopback ports. */
export interface Route {
  /** Returns the `host:port` at which the cluster reaches the given loopback port. */
  expose(port: number): Promise<string>;
  close?(): void;
}

/** A cluster whose control plane comes from k3s, kind or the user. */
export interface ProvidedCluster {
  readonly kubeconfig: string;
  readonly route: Route;
  /** Deletes a cluster that the provider created. Safe to call when the cluster is already gone. */
  readonly destroy?: () => Promise<unknown>;
  /** `destroy` as a command line, which the supervisor runs if this process is killed. */
  readonly deleteCommand?: readonly [string, ...string[]];
}

/**
 * Starts or finds a cluster, and leaves nothing running on failure. `folder` is private, and is
 * removed with the cluster.
 */
export type Provider = (options: ClusterOptions, folder: string) => Promise<ProvidedCluster>;

/** Throws unless Docker runs. Returns the operating system that the Docker engine runs on. */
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
