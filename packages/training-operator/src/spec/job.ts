import type { ReplicaSpec, RunPolicy, TrainingJob } from '@headway-k8s/api';
import type { Container, PodSpec, PodTemplateSpec } from '@headway-k8s/core';
import type { Framework } from './framework.js';

export type RestartPolicy = Exclude<ReplicaSpec['restartPolicy'], '' | undefined>;

/** The replicas of one type, with their defaults and a template that is safe to read. */
export interface ReplicaGroup {
  readonly type: string;
  /** Its path in the job, for messages. */
  readonly path: string;
  readonly written: ReplicaSpec;
  readonly replicas: number;
  readonly restartPolicy: RestartPolicy;
  readonly template: PodTemplateSpec & { readonly spec: PodSpec };
  readonly main: Container | undefined;
  /** 0 if the framework has no port. */
  readonly port: number;
}

export interface Replica {
  readonly group: ReplicaGroup;
  readonly index: number;
}

/** A training job with its defaults. It may still break its framework's rules. */
export class DefaultedJob<T extends TrainingJob = TrainingJob> {
  readonly name: string;
  readonly spec: Partial<NonNullable<T['spec']>>;
  readonly runPolicy: RunPolicy;
  /** The number of replicas of all types together. */
  readonly size: number;

  constructor(
    readonly framework: Pick<Framework, 'jobKind' | 'unindexed'>,
    readonly object: T,
    readonly groups: readonly ReplicaGroup[],
  ) {
    this.name = object.metadata.name;
    this.spec = object.spec ?? {};
    this.runPolicy = object.spec?.runPolicy ?? {};
    this.size = groups.reduce((sum, { replicas }) => sum + replicas, 0);
  }

  group(type: string): ReplicaGroup | undefined {
    return this.groups.find((group) => group.type === type);
  }

  count(type: string): number {
    return this.group(type)?.replicas ?? 0;
  }

  /** The name of a replica's Pod and of its Service. */
  nameOf(type: string, index = 0): string {
    const suffix = this.framework.unindexed?.includes(type) ? '' : `-${index}`;
    return `${this.name}-${type.toLowerCase()}${suffix}`;
  }

  namesOf(type: string): string[] {
    return Array.from({ length: this.count(type) }, (_, index) => this.nameOf(type, index));
  }

  pathOf(type: string): string {
    return this.group(type)?.path ?? `spec.${this.framework.jobKind.replicasField}.${type}`;
  }
}
