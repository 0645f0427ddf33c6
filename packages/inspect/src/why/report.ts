// What `why` finds. `Report` is the shape of `-o json`, which docs/why.md promises.
import type { Advice, WaitReason } from '@headway-k8s/core';
import type { CommandLine } from '../cluster/connection.js';
import type { Ref } from '../cluster/ref.js';

export interface Link {
  readonly reason: WaitReason;
  readonly message: string;
  readonly object: Ref;
}

export interface Cause extends Link {
  readonly since?: string;
  readonly facts: readonly string[];
  readonly log: readonly string[];
  /** The waits that it causes, from the nearest up to the job's own. */
  readonly holdsUp: readonly Link[];
  readonly wakes?: string;
  /** What to do, ending in `command` if there is one. It may quote a tenant's text. */
  readonly next: string;
  readonly command?: CommandLine;
}

export interface Step {
  readonly advice: string;
  readonly command?: CommandLine;
}

export interface Timer {
  readonly at: string;
  readonly effect: string;
}

export interface PodSummary {
  readonly name: string;
  readonly phase: string;
  readonly node?: string;
  /** The time of its last log line, or of its start if it has none. */
  readonly silentSince?: string;
}

export interface Report {
  readonly format: 1;
  readonly time: string;
  readonly object: Ref;
  readonly state: 'waiting' | 'running' | 'idle' | 'succeeded' | 'failed' | 'unknown';
  readonly causes: readonly Cause[];
  readonly timers: readonly Timer[];
  readonly pods: readonly PodSummary[];
  /** The first Pod at fault, as it was when it last failed or stalled. */
  readonly evidence?: {
    readonly pod: string;
    readonly node?: string;
    readonly container?: string;
    readonly exitCode?: number;
    readonly reason?: string;
    readonly message?: string;
    readonly at: string;
  };
  /** The last thing that the stall policy did to it. */
  readonly stallAction?: { readonly action: string; readonly message: string; readonly at: string };
  readonly warnings: readonly string[];
  readonly unseen: readonly string[];
  /** Reads beyond the namespace that were refused, and without which the answer still stands. */
  readonly restricted: readonly string[];
}

/** One wait, as it is found. */
export interface Finding extends Link {
  readonly since?: number;
  readonly facts?: readonly string[];
  readonly log?: readonly string[];
  readonly blockers?: readonly Ref[];
  /** Set if the blockers only stand in the way, and have no wait of their own to follow. */
  readonly isRoot?: boolean;
  readonly wakes?: string;
  readonly advice?: Advice;
  /** For a step that the reason alone does not give. */
  readonly next?: Step;
}

/** From an object's own wait down to its root cause. */
export type Chain = readonly [Finding, ...Finding[]];
