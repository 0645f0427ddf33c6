import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { ApiClient } from '@headway-k8s/core/runtime';

export const BACKENDS = ['local', 'k3s', 'kind', 'existing'] as const;
export type Backend = (typeof BACKENDS)[number];

export type PodMode = 'process' | 'simulated';

export interface NodeSpec {
  readonly name: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly { key: string; value?: string; effect: string }[];
  /** Quantities by resource name. The Node advertises them, but nothing enforces them. */
  readonly capacity?: Readonly<Record<string, string>>;
}

export type Component = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

/** Stands in for an image that the local node cannot pull. */
export interface LocalImage {
  /**
   * A folder laid out as the image's root. Its entries are mounted, read-only, over the machine's.
   */
  readonly root: string;
  readonly entrypoint: readonly string[];
}

export interface LocalClusterOptions {
  readonly pods: PodMode;
  /** A count gives `node-1`, `node-2` and so on. The default is one. */
  readonly nodes?: number | readonly NodeSpec[];
  /** Where the cluster keeps its files. By default a temporary folder that is removed with it. */
  readonly stateDirectory?: string;
  /** CRDs to install before the garbage collector starts. It takes 30 s to discover later ones. */
  readonly crds?: readonly object[];
  /** How long a simulated Pod runs unless it specifies a time: for example `2s` or `forever`. */
  readonly simulatedRunFor?: string;
  /** Stand-ins for images in process mode, keyed by a container's `image`. */
  readonly images?: Readonly<Record<string, LocalImage>>;
  /** A folder with the control plane's binaries. It takes precedence over `HEADWAY_BINARIES`. */
  readonly binaries?: string;
  /** Extra flags for each component. They come last, so they override the defaults. */
  readonly flags?: Readonly<Partial<Record<Component, readonly string[]>>>;
  /** Called with a short description of each step of the start. */
  readonly onProgress?: (step: string) => void;
  /** Aborts the start, and leaves nothing running. */
  readonly signal?: AbortSignal;
}

export interface ClusterOptions extends Omit<LocalClusterOptions, 'pods'> {
  /** By default `local` on Linux, and `k3s` elsewhere. */
  readonly backend?: Backend;
  /** `container` runs Pods on the cluster's real Nodes. The local backend has `process` instead. */
  readonly pods: PodMode | 'container';
  /** The kubeconfig of the cluster for `existing`, or of an already running cluster for `kind`. */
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
  /**
   * Private to the user. Holds `logs/`, and the `kubeconfig` of a cluster that was started here.
   */
  readonly stateDirectory: string;
  /** A folder inside `stateDirectory`, for files that must be removed with the cluster. */
  readonly privateDirectory: string;
  /** Path of a kubectl that matches the control plane, if the backend brings one. */
  readonly kubectl?: string;
  /** Resolves with the cause if the cluster ends without a call to `stop`. */
  readonly crashed: Promise<Error>;

  /** Starts a program that reaches the API server, and ends with the cluster. */
  spawn(command: string, args: readonly string[], options?: Pick<SpawnOptions, 'env'>): Program;
  /** A loopback port that a spawned program may listen on. */
  freePort(): Promise<number>;
  /** Makes a loopback port reachable by the API server, and returns the `host:port` to use. */
  expose(port: number): Promise<string>;
  /** Writes a kubeconfig with which a spawned program acts as an existing ServiceAccount. */
  kubeconfigFor(serviceAccount: { name: string; namespace: string }): Promise<string>;

  /** Resolves once the Node can take Pods. */
  addNode(node: NodeSpec): Promise<void>;
  /**
   * Simulates a power cut: the Node's heartbeats stop, its Pods die, and their status is not
   * updated.
   */
  loseNode(name: string): Promise<void>;

  /**
   * Stops everything that was started. On an existing cluster, deletes the objects that were added.
   */
  stop(): Promise<void>;
}

export interface LocalCluster extends Cluster {
  readonly backend: 'local';
  readonly pods: PodMode;
  readonly kubectl: string;
  /**
   * Kills the API server, with the controllers, and resolves once a new one is ready at the same
   * address.
   */
  restartApiServer(options?: { downForMs?: number }): Promise<void>;
  /**
   * Kills etcd, starts it on the same data and compacts that. Resolves once the API server is
   * ready.
   */
  restartEtcd(options?: { downForMs?: number }): Promise<void>;
}
