// The parts of a SparkApplication that decide what its Pods ask for.
import { defineKind } from '@headway-k8s/core';
import type {
  Container,
  KubeObject,
  Labels,
  PodSpec,
  PodTemplateSpec,
  Toleration,
} from '@headway-k8s/core';

export const SPARK_ROLES = ['driver', 'executor'] as const;
export type SparkRole = (typeof SPARK_ROLES)[number];

export interface SparkPodSpec {
  readonly template?: PodTemplateSpec;
  readonly instances?: number;
  readonly cores?: number;
  readonly coreRequest?: string;
  readonly memory?: string;
  readonly memoryOverhead?: string;
  readonly gpu?: { readonly name?: string; readonly quantity?: number };
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly nodeSelector?: Labels;
  readonly tolerations?: readonly Toleration[];
  readonly affinity?: PodSpec['affinity'];
  readonly priorityClassName?: string;
  readonly sidecars?: readonly Container[];
  readonly initContainers?: readonly Container[];
}

export interface SparkSpec extends Partial<Record<SparkRole, SparkPodSpec>> {
  readonly type?: string;
  readonly mode?: string;
  readonly sparkConf?: Labels;
  readonly nodeSelector?: Labels;
  readonly memoryOverheadFactor?: string;
  readonly dynamicAllocation?: { readonly enabled?: boolean };
}

export interface SparkApplication extends KubeObject {
  readonly spec?: SparkSpec;
  readonly status?: {
    readonly applicationState?: { readonly state?: string };
    readonly executorState?: Labels;
  };
  /** The fields of each role that an admission adds to, as a Pod template. This is never stored. */
  readonly rendered?: Partial<Record<SparkRole, PodTemplateSpec>>;
}

export const SparkApplication = defineKind<SparkApplication>({
  group: 'sparkoperator.k8s.io',
  version: 'v1beta2',
  kind: 'SparkApplication',
  plural: 'sparkapplications',
  namespaced: true,
});
