// What an operator tells the stall policy about one kind of job.
import type { Decision, Write } from '../../decision/plan.js';
import type { WaitReason } from '../../decision/reason.js';
import type { View } from '../../decision/view.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import type { Kind } from '../../objects/kind.js';
import type { KubeObject } from '../../objects/object.js';

/** Names the container that kubectl and `headway logs` use if they are told of none. */
export const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

export type IsMain = (container: string, pod: Pod) => boolean;

const isDefault: IsMain = (container, { metadata, spec }) =>
  container === (metadata.annotations?.[DEFAULT_CONTAINER] ?? spec.containers[0]?.name);

export const isMainOf = (controls: Pick<JobControls, 'isMain'>): IsMain =>
  controls.isMain ?? isDefault;

/** Why the policy acts. */
export interface StallCause {
  /** Unique to each action on a job, so it can tell one action from the next. */
  readonly message: string;
  readonly at: number;
}

/**
 * How to read and stop one job. The policy asks for a step again in every pass, until it has taken
 * effect.
 */
export interface JobControls<T extends KubeObject = KubeObject> {
  /** `other` is for a job that has succeeded, is part of another job, or is managed elsewhere. */
  readonly phase: 'running' | 'suspended' | 'failed' | 'other';
  readonly failedAt?: string;
  /** The queue whose quota the job holds while it runs. */
  readonly queue?: string;
  pods(): readonly Pod[];
  /** The watches that hold its Pods, if those are subsets of the kind. */
  readonly podKinds?: readonly Kind<Pod>[];
  /** Whether the job keeps working despite a wait with this reason, as an elastic job may. */
  tolerates?(reason: WaitReason): boolean;
  /** The GPUs that the job holds. By default, those of its Pods that have a Node. */
  gpusHeld?(): number;
  /** Whether the job cannot work without this container. By default, a Pod's default container. */
  readonly isMain?: IsMain;
  /**
   * Undefined unless the job's Pods are ranks that must start together. `hasReplacedPod` is whether
   * any has been replaced without the rest. `launcher` names the Pod that starts them all, if any.
   */
  gang?(): { readonly hasReplacedPod: boolean; readonly launcher?: string } | undefined;
  /**
   * For a job whose program is not its Pods' command, so that it can fail while they succeed.
   * `failure` is the reason of an attempt that has failed, and that another will follow.
   */
  readonly attempt?: { readonly startedAt: number; readonly failure?: string };
  /** Whether the job's output goes to this container's log. A string says why it goes to no log. */
  readonly logsTo?: string | ((container: string, pod: Pod) => boolean);
  /**
   * Fails the job, and is called until its phase is `failed`. Without it, the job is suspended
   * instead.
   */
  readonly fail?: (cause: StallCause) => Decision<T>;
  /** Deletes the children that a failed job would otherwise keep. */
  readonly release?: () => readonly Write[];
  /**
   * Restarts the job, and returns undefined once the controller can take over. Without it, the job
   * fails instead.
   */
  readonly restart?: (cause: StallCause) => Decision<T> | undefined;
  /** Set if a restart creates nothing, and so cannot keep the new Pods off a Node. */
  readonly restartsInPlace?: boolean;
  /** Suspends the job, and is called until its phase is `suspended`. */
  suspend(cause: StallCause): readonly Write[];
  /** Why this job cannot be suspended, if it cannot. It is then failed instead. */
  readonly whyNoSuspend?: string;
  /** The kind of an owner that restarts it once it fails. The policy then fails it, and retries nothing. */
  readonly ownerThatRetries?: string;
}

// Declared here, because the runtime itself knows nothing of jobs.
declare module '../../decision/controller.js' {
  interface Controller<T extends KubeObject = KubeObject> {
    /**
     * Describes the object as a job, for `withStallPolicy`. Undefined exempts it from the policy.
     */
    job?(object: T, view: View): JobControls<T> | undefined;
  }
}
