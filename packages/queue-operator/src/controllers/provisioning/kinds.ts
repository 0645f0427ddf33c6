// This folder answers the AdmissionChecks that have the cluster autoscaler add Nodes before a job
// starts, as Kueue's pkg/controller/admissionchecks/provisioning does.
import {
  defineKind,
  type Condition,
  type KubeObject,
  type Labels,
  type PodTemplateSpec,
} from '@headway-k8s/core';

export interface ProvisioningRequest extends KubeObject {
  readonly spec: {
    readonly provisioningClassName: string;
    readonly parameters?: Labels;
    readonly podSets: readonly {
      readonly podTemplateRef: { readonly name: string };
      readonly count: number;
    }[];
  };
  readonly status?: {
    readonly conditions?: readonly Condition[];
    readonly provisioningClassDetails?: Labels;
  };
}

export const ProvisioningRequest = defineKind<ProvisioningRequest>({
  group: 'autoscaling.x-k8s.io',
  version: 'v1',
  kind: 'ProvisioningRequest',
  plural: 'provisioningrequests',
  namespaced: true,
});

export interface PodTemplate extends KubeObject {
  readonly template?: PodTemplateSpec;
}

export const PodTemplate = defineKind<PodTemplate>({
  group: '',
  version: 'v1',
  kind: 'PodTemplate',
  plural: 'podtemplates',
  namespaced: true,
});
