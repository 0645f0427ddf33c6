import {
  AdmissionCheck,
  PROVISIONING_CONTROLLER,
  ProvisioningRequestConfig,
} from '@headway-k8s/api';
import { setCondition, type Decision, type View } from '@headway-k8s/core';
import { ProvisioningRequest } from './kinds.js';

export type ProvisioningConfig = NonNullable<ProvisioningRequestConfig['spec']>;

export const isProvisioning = (spec: AdmissionCheck['spec']) =>
  spec?.controllerName === PROVISIONING_CONTROLLER;

/** A check's settings, or why it has none that could work, as a clause. */
export function configOf(
  { parameters }: NonNullable<AdmissionCheck['spec']>,
  view: View,
): ProvisioningConfig | string {
  const { group, kind } = ProvisioningRequestConfig;
  if (parameters?.apiGroup !== group || parameters.kind !== kind)
    return `spec.parameters must name a ${kind} of ${group}`;
  const absent =
    view.notInstalled(ProvisioningRequestConfig) ?? view.notInstalled(ProvisioningRequest);
  if (absent) return absent.message;
  const config = view.spec(ProvisioningRequestConfig, { name: parameters.name });
  return config?.provisioningClassName ? config : `${kind} ${parameters.name} does not exist`;
}

/** The `Active` condition of a check that this operator answers. */
export function provisioningStatus(
  { metadata, spec, status }: AdmissionCheck,
  view: View,
): Decision<AdmissionCheck>['status'] {
  if (!spec || !isProvisioning(spec)) return undefined;
  const config = configOf(spec, view);
  const state =
    typeof config === 'string'
      ? ({ status: 'False', reason: 'BadParametersRef', message: config } as const)
      : ({
          status: 'True',
          reason: 'Active',
          message: 'It asks the cluster autoscaler for Nodes.',
        } as const);
  const active = { type: 'Active', observedGeneration: metadata.generation, ...state };
  return { conditions: setCondition(status?.conditions, active, view.now()) };
}
