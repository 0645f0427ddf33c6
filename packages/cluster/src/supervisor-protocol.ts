import type { Binaries } from './binaries/binaries.js';
import type { LocalClusterOptions, NodeSpec, PodMode } from './cluster.js';

export interface Settings extends Pick<
  LocalClusterOptions,
  'flags' | 'simulatedRunFor' | 'images'
> {
  readonly pods: PodMode;
  readonly nodes: readonly NodeSpec[];
  readonly crds: readonly object[];
  readonly binaries: Binaries;
  /** For credentials and data. Only the user may enter it. */
  readonly privateDirectory: string;
  readonly logDirectory: string;
  /** The same inside the cluster's network as outside it, so one kubeconfig serves both. */
  readonly apiPort: number;
}

/** For a cluster whose control plane is not ours. */
export interface GuestSettings extends Pick<Settings, 'crds' | 'simulatedRunFor'> {
  readonly kubeconfig: string;
  /** Absent when Pods are left to the cluster's own Nodes. */
  readonly nodes?: readonly NodeSpec[];
  /** Set if the cluster was there before us. It marks what we add, which goes when we leave. */
  readonly visit?: string;
  /** Otherwise, a command that deletes the whole cluster. */
  readonly deletion?: readonly [string, ...string[]];
  /** The loopback port of our own webhook, and the `host:port` at which the API server reaches it. */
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
  /** Gives the path of the administrator's kubeconfig. */
  start(settings: Settings): Promise<string>;
  /** In place of `start`. */
  join(settings: GuestSettings): Promise<void>;
  /** Ends the programs, and undoes `join`. */
  leave(nothing: null): Promise<void>;
  /** Gives the process id as the supervisor sees it. */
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
