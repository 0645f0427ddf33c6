import { errorIf, isDnsSubdomain, type FieldError, type OperatorSettings } from '@headway-k8s/core';
import { gangScheduler, type GangScheduler } from '@headway-k8s/jobs';
import { builtInWait, templatedWait, type WaitForMaster } from './pytorch/wait-for-master.js';

export interface Settings {
  readonly gang: GangScheduler | undefined;
  readonly clusterDomain: string | undefined;
  readonly waitForMaster: WaitForMaster;
  readonly kubectlDeliveryImage: string;
}

const TEMPLATE = 'pytorch-init-container-template-file';

// prettier-ignore
export const FLAGS = [
  { name: 'enable-scheme', takes: 'kind', help: 'serve this kind, such as pytorchjob; repeatable; default: all' },
  { name: 'gang-scheduler-name', takes: 'name', help: 'volcano, or a scheduler built with scheduler-plugins; default: no PodGroups' },
  { name: 'cluster-domain', takes: 'domain', help: 'appended to the addresses in TF_CONFIG' },
  { name: 'pytorch-init-container-image', takes: 'image', help: 'waits for the master; needs sh, sleep, and getent or nslookup', default: 'alpine:3.10' },
  { name: 'pytorch-init-container-max-tries', takes: 'number', help: 'look-ups of the master, 2 s apart', default: '100' },
  { name: TEMPLATE, takes: 'file', help: 'a YAML list of containers to wait with instead', defaultFile: '/etc/config/initContainer.yaml' },
  { name: 'mpi-kubectl-delivery-image', takes: 'image', help: "puts kubectl in an MPIJob's launcher", default: 'ghcr.io/kubeflow/training-v1/kubectl-delivery:latest' },
];

export function settingsOf({
  flags,
  featureGates,
}: OperatorSettings): Settings | { readonly errors: FieldError[] } {
  const valueOf = (name: string): string =>
    flags[name]?.findLast(Boolean) ?? FLAGS.find((flag) => flag.name === name)?.default ?? '';
  const scheduler = valueOf('gang-scheduler-name');
  const clusterDomain = valueOf('cluster-domain');
  const template = valueOf(TEMPLATE);
  const wait = {
    image: valueOf('pytorch-init-container-image'),
    tries: Number(valueOf('pytorch-init-container-max-tries')),
  };
  const errors = [
    ...Object.keys(featureGates).map((gate) => ({
      field: '--feature-gates',
      message: `${gate} is not a gate of this operator`,
    })),
    ...errorIf(
      !Number.isInteger(wait.tries) || wait.tries < 1,
      '--pytorch-init-container-max-tries',
      'must be a whole number above 0',
    ),
    ...errorIf(
      scheduler && !isDnsSubdomain(scheduler.toLowerCase()),
      '--gang-scheduler-name',
      "is not a scheduler's name",
    ),
    ...errorIf(
      clusterDomain && !isDnsSubdomain(clusterDomain.replace(/\.$/, '')),
      '--cluster-domain',
      'is not a domain',
    ),
  ];
  if (errors.length > 0) return { errors };

  try {
    return {
      gang: scheduler ? gangScheduler(scheduler) : undefined,
      clusterDomain,
      waitForMaster: template ? templatedWait(template, wait) : builtInWait(wait),
      kubectlDeliveryImage: valueOf('mpi-kubectl-delivery-image'),
    };
  } catch (error) {
    return { errors: [{ field: `--${TEMPLATE}`, message: (error as Error).message }] };
  }
}
