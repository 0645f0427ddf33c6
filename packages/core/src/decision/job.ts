// What an operator tells the stall policy about one kind of job.
import type { Pod } from '../objects/built-in-kinds.js';
import type { KubeObject } from '../objects/object.js';
import type { Wait } from './outcome.js';
import type { Decision, Write } from './plan.js';
import type { WaitReason } from './reason.js';

/** Why the policy acts. */
export interface StallCause {
  /** It differs from one action on a job to the next. */
  readonly message: string;
  readonly at: number;
}

/** Each step is asked for again in every pass, until it has been taken. */
export interface JobControls<T extends KubeObject = KubeObject> {
  /** `other` covers one that has succeeded, is part of another job, or is managed elsewhere. */
  readonly phase: 'running' | 'suspended' | 'failed' | 'other';
  readonly failedAt?: string;
  /** The queue whose quota it holds while it runs. */
  readonly queue?: string;
  pods(): readonly Pod[];
  /** Whether its work goes on in spite of its own wait, as an elastic job's may. */
  tolerates?(reason: WaitReason): boolean;
  /** The GPUs that it holds. By default, those of its Pods that have a Node. */
  gpusHeld?(): number;
  /** Whether the job cannot work without this container. By default, a Pod's default container. */
  readonly isMain?: (container: string, pod: Pod) => boolean;
  /** Whether the job's output goes to this container's log. A text says why it goes to none. */
  readonly logsTo?: string | ((container: string, pod: Pod) => boolean);
  /** Until its phase is `failed`. Without it, the job is suspended instead. */
  readonly fail?: (cause: StallCause) => Decision<T>;
  /** Deletes what a job that has failed would keep. */
  readonly release?: () => readonly Write[];
  /** Undefined once the controller's own decision can take over. Without it, the job fails instead. */
  readonly restart?: (cause: StallCause) => Decision<T> | undefined;
  /** Until its phase is `suspended`. */
  suspend(cause: StallCause): readonly Write[];
  /** Set if this one cannot be suspended, and must fail instead. */
  readonly whyNoSuspend?: string;
}

/** What the runtime lends to the stall policy. */
export interface Warden {
  /** The failed write that held the job up in its last pass. */
  readonly obstacle: Wait | undefined;
  /** Since when this leader has looked after the job. What came before, it did not see. */
  readonly watchingSince: number;
  /** Takes a turn under the rate limit, once for each `id`, or else gives the time of the next. */
  takeTurn(id: string, limit: RateLimit): number | undefined;
}

export interface RateLimit {
  readonly actions: number;
  readonly perMs: number;
}
