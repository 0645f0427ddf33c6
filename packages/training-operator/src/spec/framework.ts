import type { TrainingJob } from '@headway-k8s/api';
import type {
  Draft,
  FieldError,
  Kind,
  PodSpec,
  PodTemplateSpec,
  Use,
  View,
} from '@headway-k8s/core';
import { kubeflowKinds, type EnvVar, type KubeflowKind, type Step } from '@headway-k8s/jobs';
import type { TSchema } from 'typebox';
import type { TrainingSettings } from '../settings/settings.js';
import type { DefaultedJob, Replica, ReplicaGroup, RestartPolicy } from './job.js';

/** The job succeeds when these replicas have. */
interface SuccessRule {
  readonly type: string;
  /** All of that type, any one of them, or the one with index 0. */
  readonly needs: 'all' | 'any' | 'first';
}

/** What a framework reads to reconcile its auxiliary objects. */
export interface FrameworkContext<T extends TrainingJob = TrainingJob> {
  readonly view: View;
  readonly object: T;
  readonly job: DefaultedJob<T>;
  /** The names of a replica type's running Pods. */
  readonly runningPods: (type: string) => string[];
}

/** All that is particular to one kind of training job. The shared controller does the rest. */
export interface Framework<T extends TrainingJob = TrainingJob> {
  readonly kind: Kind<T> & { readonly schema: TSchema };
  readonly jobKind: KubeflowKind;
  /** The `framework` label of the metrics. */
  readonly name: string;
  /** The replica types, in the order in which their Pods are created. By default, the kind's. */
  readonly types: readonly string[];
  /** Whether a type may be written in any case. */
  readonly anyCase?: boolean;
  /** The container that does the work. Without a name it is the template's first. */
  readonly container?: string;
  /** Without a port, replicas get no Service. */
  readonly port?: { readonly name: string; readonly number: number };
  readonly restartPolicy: RestartPolicy;
  /** The types whose default differs from that. */
  readonly restartPolicies?: Readonly<Record<string, RestartPolicy>>;
  /** Types whose one Pod has no index in its name or labels. */
  readonly unindexed?: readonly string[];
  /** Types that only serve the others, and so never end by themselves. */
  readonly servers?: readonly string[];
  /** Types whose names resolve before their Pods are ready. */
  readonly resolvesEarly?: readonly string[];
  /** Whether its status has a selector for each type. */
  readonly scales?: boolean;
  /** Whether it has an Event when it starts to run. */
  readonly announcesRunning?: boolean;
  /** Whether only the main container gets `env`. */
  readonly envForMainOnly?: boolean;

  env(
    job: DefaultedJob<T>,
    replica: Replica,
    network: { readonly clusterDomain?: string },
  ): readonly EnvVar[];
  /** The name of a type's main container, if the job chooses one. */
  chosenContainer?(spec: T['spec'], type: string, template: PodTemplateSpec): string | undefined;
  /** Whether it carries the label `job-role: master`. */
  isMaster(job: DefaultedJob<T>, replica: Replica): boolean;
  success(job: DefaultedJob<T>): SuccessRule;
  /** Whether the job goes on without a replica of this group that has failed for good. */
  tolerates?(job: DefaultedJob<T>, group: ReplicaGroup): boolean;
  errors?(job: DefaultedJob<T>): readonly FieldError[];
  /** The deprecated fields that it sets. */
  deprecations?(job: DefaultedJob<T>): readonly FieldError[];
  /** The most replicas that a group can be scaled to, if more than it has. */
  maxReplicas?(job: DefaultedJob<T>, group: ReplicaGroup): number | undefined;
  finishPod?(
    pod: Draft<PodSpec>,
    job: DefaultedJob<T>,
    replica: Replica,
    settings: TrainingSettings,
  ): void;

  /**
   * The kinds of its auxiliary objects, which are children other than the replicas' Pods and
   * Services.
   */
  readonly uses?: readonly Use[];
  reconcileAuxiliary?(context: FrameworkContext<T>): Step;
  /** Deletes the auxiliary objects that must not outlast the Pods. */
  deleteAuxiliary?(context: Pick<FrameworkContext<T>, 'object' | 'view'>): Step;
}

export function defineFramework<T extends TrainingJob>(
  framework: Omit<Framework<T>, 'jobKind' | 'types'> & Partial<Pick<Framework<T>, 'types'>>,
): Framework {
  const jobKind = kubeflowKinds.find(({ kind }) => kind === framework.kind);
  if (!jobKind) throw new Error(`JOB_KINDS lacks ${framework.kind.kind}`);
  return { types: jobKind.replicaTypes, ...framework, jobKind };
}

/** Leaves out the variables that have no value. */
export function variables(
  values: Readonly<Record<string, string | number | false | undefined>>,
): EnvVar[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === false ? [] : [{ name, value: String(value) }],
  );
}
