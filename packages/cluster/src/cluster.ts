import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { ApiClient } from '@headway-k8s/core/runtime';

export const BACKENDS = ['local', 'k3s', 'kind', 'existing'] as const;
export type Backend = (typeof BACKENDS)[number];

export type PodMode = 'process' | 'simulated';

export interface NodeSpec {
  readonly name: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly { key: string; value?: string; effect: string }[];
  /** Quantities by resource name. They are pretended: nothing enforces them. */
  readonly capacity?: Readonly<Record<string, string>>;
}

export type Component = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

/** Stands in for an image that the local node cannot pull. */
export interface LocalImage {
  /** A folder laid out as the image's root. Its entries are mounted, read-only, over the machine's. */
  readonly root: string;
  readonly entrypoint: readonly string[];
}

export interface LocalClusterOptions {
  readonly pods: PodMode;
  /** A count gives `node-1`, `node-2` and so on. The default is one. */
  readonly nodes?: number | readonly NodeSpec[];
  /** By default a temporary folder, which goes with the cluster. */
  readonly stateDirectory?: string;
  /** Installed before the garbage collector starts, which finds later ones only after 30 s. */
  readonly crds?: readonly object[];
  /** How long a simulated Pod runs when nothing on it says: `2s`, say, or `forever`. */
  readonly simulatedRunFor?: string;
  /** For Pods that are processes, by the name that a container gives as its `image`. */
  readonly images?: Readonly<Record<string, LocalImage>>;
  /** A folder with the control plane's programs, ahead of `HEADWAY_BINARIES`. */
  readonly binaries?: string;
  /** More flags, which come after ours. */
  readonly flags?: Readonly<Partial<Record<Component, readonly string[]>>>;
  /** Told of each step of the start, in a few words. */
  readonly onProgress?: (step: string) => void;
  /** Gives up the start, and leaves nothing running. */
  readonly signal?: AbortSignal;
}

export interface ClusterOptions extends Omit<LocalClusterOptions, 'pods'> {
  /** By default `local` on Linux, and `k3s` elsewhere. */
  readonly backend?: Backend;
  /** `container` leaves Pods to the cluster's own Nodes. Only `local` has `process` in its place. */
  readonly pods: PodMode | 'container';
  /** The cluster for `existing`, or a running one for `kind`. */
  readonly kubeconfig?: string;
  /** For `existing`: this machine's IP address as the API server reaches it. Default: loopback. */
  readonly hostAddress?: string;
}

/** A program started on the cluster's network. */
export interface Program {
  readonly stdout: ChildProcess['stdout'];
  readonly stderr: ChildProcess['stderr'];
  /** Its process id on this machine. Undefined if it could not start or has already ended. */
  readonly pid: Promise<number | undefined>;
  /** The exit code, or 128 plus the number of the signal that ended it. */
  readonly exited: Promise<number>;
  /** Signals the program itself, not a wrapper around it. */
  kill(signal: NodeJS.Signals): void;
}

/** A cluster to run on, whatever provides it. */
export interface Cluster {
  readonly backend: Backend;
  readonly pods: ClusterOptions['pods'];
  /** Path of an administrator's kubeconfig, usable from this machine. */
  readonly kubeconfig: string;
  /** An administrator's client. */
  readonly client: ApiClient;
  /** Private to the user. Holds `logs/`, and the `kubeconfig` of a cluster that was started here. */
  readonly stateDirectory: string;
  /** Inside `stateDirectory`, for files that must go with the cluster. */
  readonly privateDirectory: string;
  /** Path of a kubectl that matches the control plane, if the backend brings one. */
  readonly kubectl?: string;
  /** Settles with the cause if what was started ends without `stop`. */
  readonly crashed: Promise<Error>;

  /** Starts a program that reaches the API server, and ends with the cluster. */
  spawn(command: string, args: readonly string[], options?: Pick<SpawnOptions, 'env'>): Program;
  /** A loopback port that a spawned program may listen on. */
  freePort(): Promise<number>;
  /** Lets the API server reach such a port, and gives the `host:port` at which it does. */
  expose(port: number): Promise<string>;
  /** Writes a kubeconfig with which a spawned program acts as an existing ServiceAccount. */
  kubeconfigFor(serviceAccount: { name: string; namespace: string }): Promise<string>;

  /** Resolves once the Node can take Pods. */
  addNode(node: NodeSpec): Promise<void>;
  /** The Node falls silent, as in a power cut: its Pods die and their status stays as it was. */
  loseNode(name: string): Promise<void>;

  /** Ends all that was started. From a cluster that was already there, removes what was added. */
  stop(): Promise<void>;
}

export interface LocalCluster extends Cluster {
  readonly backend: 'local';
  readonly pods: PodMode;
  readonly kubectl: string;
  /** Kills the API server, with the controllers, and resolves once a new one is ready at the same address. */
  restartApiServer(options?: { downForMs?: number }): Promise<void>;
  /** Kills etcd, starts it on the same data and compacts that. Resolves once the API server is ready. */
  restartEtcd(options?: { downForMs?: number }): Promise<void>;
}
