// All that Headway knows about one kind of job, outside the operator that runs it.
import type { OperatorName } from '@headway-k8s/api';
import type {
  AdmissionView,
  Container,
  Draft,
  FieldError,
  Kind,
  KubeObject,
  Labels,
  Pod,
  PodTemplateSpec,
  StatusOf,
  Use,
  View,
} from '@headway-k8s/core';
import type { Path } from '../json/paths.js';

/**
 * A test of a job's status. It is data, so that Argo CD's health checks can be generated from it.
 */
export type StatusTest =
  /** By default, the condition must be `True`, for any reason. */
  | { readonly condition: string; readonly status?: 'False'; readonly reason?: string }
  | { readonly path: Path; readonly values: readonly unknown[] };

/** One way in which a job ends. */
export interface Ending {
  readonly succeeded: boolean;
  /** All of these hold. */
  readonly when: readonly StatusTest[];
  /** Where its reason, message and time are, if no condition gives them. */
  readonly details?: Readonly<Partial<Record<'reason' | 'message' | 'at', Path>>>;
  /** Set if its message can hold what a container wrote, and so is copied to no other object. */
  readonly mayQuoteOutput?: boolean;
  /** For a status that has no message. */
  readonly defaultMessage?: string;
}

/** How a pod set's Pods are numbered, so that neighbours can be placed near each other. */
export interface PodRanks {
  /** The label that has a Pod's number. */
  readonly label: string;
  /** If the Pods come in groups that each count from the start: the label that numbers the groups. */
  readonly groupLabel?: string;
  readonly groupSize?: number;
  /** The number of the first Pod, if that is not 0. */
  readonly first?: number;
}

/** Pods of a job that are alike. */
export interface PodSetSource {
  readonly name: string;
  /** How many of its Pods run at once. */
  readonly count: number;
  /** Where its Pod template is in the job. */
  readonly path: Path;
  /** The template that its operator uses if there is none at `path`. */
  readonly implied?: PodTemplateSpec;
  /** The template with what its operator adds that takes quota. */
  readonly asRun?: (template: PodTemplateSpec) => PodTemplateSpec;
  /** Containers that its operator adds, and that Kueue does not count. */
  readonly added?: {
    readonly containers?: readonly Container[];
    /** These count only for a resource of which the template asks for some, but for less. */
    readonly initRequests?: Readonly<Record<string, string>>;
  };
  /** Where Kueue sizes it differently. A job that Kueue started runs on under Kueue's Workload. */
  readonly byKueue?: Partial<Pick<PodSetSource, 'count' | 'asRun'>>;
  /** How many of `count` will not be needed again, for kinds that can tell. */
  readonly reclaimable?: number;
  readonly ranks?: PodRanks;
  /** Set if its Pods are of use only in multiples of this. */
  readonly step?: number;
  /** The fewest Pods that it may be started with, if it may be started with fewer. */
  readonly minCount?: number;
  /** The fields that then take the number granted. */
  readonly countPaths?: readonly Path[];
}

/** The Pods of one of its parent's pod sets that a child may run. */
export interface ChildShare {
  readonly podSet: string;
  readonly count: number;
}

/** A kind of job that another's operator makes, and that runs on its parent's quota. */
export interface ChildKind<Parent extends KubeObject = KubeObject> {
  readonly kind: Kind;
  /** Whether the operator would make this one, if it does not make every one of the kind. */
  isMadeBy?(parent: Parent, child: KubeObject): boolean;
  /**
   * What one of the child's pod sets may run, or undefined for nothing. Without this function,
   * only the child's Pods are judged.
   */
  shareOf?(parent: Parent, child: KubeObject, podSet: string): ChildShare | undefined;
}

/**
 * For a kind whose Pod templates are made from other objects or fields. `render` adds them to a copy of the
 * job, in which the paths of its pod sets lead to them. A job that is not rendered has no pod sets.
 */
export interface Rendering<T extends KubeObject> {
  readonly uses: readonly Use[];
  /** The field that names the other object. It has an error while that does not exist. */
  readonly sourceField?: string;
  render(job: T, view: View | AdmissionView): T;
  /** Why a rendered job has no templates. */
  errors(job: T): readonly FieldError[];
  /** A rendered job without what `render` added. */
  stored(job: T): T;
  /** Records in a rendered job's spec what an admission has added to its templates. */
  storeAdmission?(job: Draft<T>): void;
  /**
   * A rendered job as it was before that, and the same object if there is nothing to undo. Without
   * these two, the rendered templates are edited like any others, and `stored` keeps the edits.
   */
  withoutAdmission?(job: T): T;
  /** Readies a new job for its first admission, and drops any that it was copied with. */
  clearAdmission?(job: Draft<T>, isQueued: boolean): void;
  /** Puts back the admission that an update of a running job drops or edits. */
  keepAdmission(job: Draft<T>, old: T): void;
}

/** How a running job of a kind changes its size. */
export interface Scaling<T extends KubeObject> {
  /** Whether an autoscaler changes it, which makes it elastic without an annotation. */
  isAutomatic?(job: T): boolean;
  /** The child that the autoscaler edits in place of the job. Its pod sets have the same names. */
  scaledChild?(job: T): { readonly kind: Kind; readonly name: string } | undefined;
}

/** The description of a job kind. It only reads a job, and makes no writes. */
export interface JobKind<T extends KubeObject = KubeObject & { readonly status?: object }> {
  readonly kind: Kind<T>;
  /** The Headway operator that runs it, and says why its Pods do not run. For the rest, the queue says so. */
  readonly operator?: OperatorName;
  /** The field that can leave it to another controller, and the value that names its usual one. */
  readonly managedBy?: { readonly path: Path; readonly usual: string };

  // Its state.
  /** The ways in which it ends, of which the first that matches applies. Empty if it never ends. */
  readonly endings: readonly Ending[];
  /** For a kind that never ends: what shows that it is in service. */
  readonly readyWhen?: StatusTest;
  /** Whether its status says that its work has started. */
  isRunning(job: T): boolean;
  restarts?(job: T): number | undefined;
  ttlSecondsAfterFinished?(job: T): number | undefined;

  // Suspension.
  readonly suspendPath: Path;
  /** Another field, by which Kueue holds it. Resuming clears that too. */
  readonly kueueSuspendPath?: Path;
  /** Set for a job that would be invalid, or would run on, if its field were set. */
  whyNotSuspendable?(job: T): string | undefined;

  // Its Pods.
  readonly rendering?: Rendering<T>;
  podSets(job: T): readonly PodSetSource[];
  /** Between them, these select all of its Pods. */
  podSelectors(job: T): readonly Labels[];
  /** Labels that find the Pods of all jobs of this kind, whatever their values. */
  readonly podLabels: readonly string[];
  /** The job that a Pod belongs to, by the Pod's labels, for Pods that the job does not own itself. */
  jobOf?(pod: Pod): { readonly uid?: string; readonly name?: string };

  // What only the queue asks.
  /** Any other job that names it as its controller is a job of its own. */
  readonly children?: readonly ChildKind<T>[];
  /** Set if its operator restarts a child that fails or hangs, which nothing else then should. */
  readonly retriesChildren?: boolean;
  /** Set for a kind that may be elastic. */
  readonly scaling?: Scaling<T>;
  /** Labels that tie a template to this one job, which its Workload leaves out. */
  readonly identityLabels?: readonly string[];
  /** A PriorityClass that goes before those of its Pods. */
  priorityClass?(job: T): string | undefined;
  /** What this kind allows, but a queued job may not do. */
  queueingErrors?(job: T): readonly FieldError[];
  /** Why a running job must be stopped, if its operator is about to run Pods beyond its pod sets. */
  whyOverQuota?(job: T): string | undefined;
  /** The field by which it runs on another's Pods, and so has nothing to be queued for. */
  borrowsPodsBy?(job: T): string | undefined;
  /** Whether it cleans up after its owner, whose deletion waits for it. */
  isCleanup?(job: T): boolean;
  /** Whether its controller reports Pods, or has yet to confirm a suspension and so may make more. */
  isActive(job: T): boolean;
  /** The change of status without which the templates of this suspended job cannot be edited. */
  unlockTemplates?(job: T): Partial<StatusOf<T>> | undefined;
  /** Whether the Pods that should exist by now are ready or have succeeded. Undefined asks the Pods. */
  podsReady(job: T): boolean | undefined;
  /** The status that makes its controller stop it and fail it. */
  failure?(this: void, job: T, message: string, now: number): Partial<StatusOf<T>>;
  /** Set if an edit can restart one that has failed, which then queues it anew. */
  readonly restartsAfterEdit?: boolean;
}

export function defineJobKind<T extends KubeObject>(description: JobKind<T>): JobKind {
  return description;
}

/** For kinds that end with the condition `Failed`, or with this one. */
export function endingsByCondition(success: string): Ending[] {
  return [
    { succeeded: false, when: [{ condition: 'Failed' }] },
    { succeeded: true, when: [{ condition: success }] },
  ];
}
