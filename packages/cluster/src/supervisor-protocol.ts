import type { Binaries } from './binaries/sources.js';
import type { LocalClusterOptions, NodeSpec, PodMode } from './cluster.js';

export interface Settings extends Pick<
  LocalClusterOptions,
  'flags' | 'simulatedRunFor' | 'images'
> {
  readonly pods: PodMode;
  readonly nodes: readonly NodeSpec[];
  readonly crds: readonly object[];
  readonly binaries: Binaries;
  /** The folder for credentials and data. Only the user may enter it. */
  readonly privateDirectory: string;
  readonly logDirectory: string;
  /**
   * The API server's port. It is the same inside and outside the cluster's network, so one
   * kubeconfig serves both.
   */
  readonly apiPort: number;
}

/** The settings for a k3s, kind or existing cluster. */
export interface ExternalSettings extends Pick<Settings, 'crds' | 'simulatedRunFor'> {
  readonly kubeconfig: string;
  /** Absent when Pods are left to the cluster's own Nodes. */
  readonly nodes?: readonly NodeSpec[];
  /**
   * Set for an existing cluster. It labels the objects that this run adds, so that they can be
   * deleted.
   */
  readonly runId?: string;
  /** For a cluster that this run created, a command that deletes it. */
  readonly deleteCommand?: readonly [string, ...string[]];
  /**
   * The loopback port of our own webhook, and the `host:port` at which the API server reaches it.
   */
  readonly webhook: { readonly port: number; readonly address: string };
  readonly state: { readonly path: string; readonly isTemporary: boolean };
}

export interface ProgramRequest {
  readonly id: number;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

/** What the launcher asks of the supervisor. */
export interface Commands {
  /** Returns the path of the administrator's kubeconfig. */
  start(settings: Settings): Promise<string>;
  /** Used in place of `start` for a k3s, kind or existing cluster. */
  attach(settings: ExternalSettings): Promise<void>;
  /** Stops the spawned programs, and undoes `attach`. */
  detach(nothing: null): Promise<void>;
  /** Returns the process id as the supervisor sees it. */
  spawn(request: ProgramRequest): Promise<number | undefined>;
  signal(request: { id: number; signal: NodeJS.Signals }): Promise<void>;
  freePort(nothing: null): Promise<number>;
  kubeconfigFor(serviceAccount: { name: string; namespace: string }): Promise<string>;
  addNode(node: NodeSpec): Promise<void>;
  loseNode(name: string): Promise<void>;
  restartApiServer(downForMs: number): Promise<void>;
  restartEtcd(downForMs: number): Promise<void>;
}

export interface Call {
  readonly id: number;
  readonly command: keyof Commands;
  readonly argument: unknown;
}

/** What the supervisor tells the launcher. */
export type Report =
  | { readonly type: 'listening' }
  | {
      readonly type: 'reply';
      readonly id: number;
      readonly value?: unknown;
      readonly error?: string;
    }
  | { readonly type: 'progress'; readonly step: string }
  | { readonly type: 'crashed'; readonly cause: string }
  | ProgramReport;

export type ProgramReport =
  | {
      readonly type: 'output';
      readonly id: number;
      readonly stream: 'stdout' | 'stderr';
      readonly base64: string;
    }
  | { readonly type: 'exit'; readonly id: number; readonly code: number };
