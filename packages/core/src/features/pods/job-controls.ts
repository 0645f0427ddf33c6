// What an operator tells the stall policy about one kind of job.
import type { Decision, Write } from '../../decision/plan.js';
import type { WaitReason } from '../../decision/reason.js';
import type { View } from '../../decision/view.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import type { KubeObject } from '../../objects/object.js';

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

// Declared here, because the runtime itself knows nothing of jobs.
declare module '../../decision/controller.js' {
  interface Controller<T extends KubeObject = KubeObject> {
    /** Describes the object as a job, for `withStallPolicy`. Undefined exempts it from the policy. */
    job?(object: T, view: View): JobControls<T> | undefined;
  }
}
