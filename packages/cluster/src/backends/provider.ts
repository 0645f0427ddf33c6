import type { ClusterOptions } from '../cluster.js';

/** The way from a cluster to this machine's loopback ports. */
export interface Route {
  /** Gives the `host:port` at which the cluster reaches that port. */
  expose(port: number): Promise<string>;
  close?(): void;
}

/** A control plane that is not ours. */
export interface Provided {
  readonly kubeconfig: string;
  readonly route: Route;
  /** Ends a cluster that was started for us. It may be called on one that has already gone. */
  readonly destroy?: () => Promise<unknown>;
  /** The same as a command, for a cluster that nothing else would end if this process were killed. */
  readonly deletion?: readonly [string, ...string[]];
}

/** Leaves nothing running if it fails. `folder` is private, and goes with the cluster. */
export type Provider = (options: ClusterOptions, folder: string) => Promise<Provided>;
