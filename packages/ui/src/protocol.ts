// What the server tells the page. It is private to the two, which are always released together.
import type {
  JobSummary,
  NodeSummary,
  QueueNode,
  Report,
  Usage,
  UsageReport,
} from '@headway-k8s/inspect';
import type { EventList, JobDetails } from '@headway-k8s/inspect/details';

/** Every request to `/api` has it. Another site cannot send it, as no CORS preflight is answered. */
export const KEY_HEADER = 'X-Headway-Key';
/** How often a stream with nothing to say sends an empty line. */
export const HEARTBEAT_MS = 10_000;

export interface Problem {
  readonly kind: 'signedOut' | 'forbidden' | 'notFound' | 'disconnected' | 'refused';
  readonly message: string;
}

export interface Session {
  readonly user?: string;
  /** The API server's time. */
  readonly now: number;
  /** The namespace to show first, or empty for all. */
  readonly namespace: string;
  readonly mayListAll: boolean;
  /** Undefined if the user may not list them. */
  readonly namespaces?: readonly string[];
}

/** One line of `/api/jobs`. The first has every job in `changed`. */
export interface JobUpdate {
  readonly changed: readonly JobSummary[];
  /** By UID. */
  readonly removed: readonly string[];
  readonly unseen: readonly string[];
}

export interface Log {
  readonly lines: readonly string[];
  readonly isCut: boolean;
}

/** Amounts are in CPUs, bytes or devices, and are rounded, since they are only shown. */
export type Quota = Pick<Usage, 'flavor' | 'resource'> & {
  readonly used: number;
} & Partial<Readonly<Record<'quota' | 'borrowed' | 'borrowingLimit' | 'lendingLimit', number>>>;

export interface Queue extends Omit<QueueNode, 'usage' | 'members'> {
  /** GPUs come first. */
  readonly usage: readonly Quota[];
  readonly members: readonly Queue[];
}

export type Room = Readonly<Record<'allocatable' | 'used' | 'free', number>>;

export interface NodeRoom extends Omit<NodeSummary, 'resources'> {
  readonly gpus: Room;
  readonly cpus: Room;
  readonly memory: Room;
}

interface Unseen {
  readonly unseen: readonly string[];
}

/** By path below `/api`, the reply to a GET. */
export interface Replies {
  readonly session: Session;
  readonly job: JobDetails;
  readonly 'job/why': Report;
  readonly 'job/events': EventList;
  readonly 'job/log': Log;
  readonly 'job/yaml': { readonly text: string };
  readonly queues: Unseen & { readonly roots: readonly Queue[] };
  readonly nodes: Unseen & { readonly nodes: readonly NodeRoom[] };
  readonly usage: UsageReport & {
    readonly losses: readonly { readonly name: string; readonly hours: number }[];
  };
}
