import {
  isDnsSubdomain,
  readFlags,
  readGates,
  Takes,
  type FieldError,
  type Flags,
  type OperatorSettings,
} from '@headway-k8s/core';
import { gangScheduler, kubeflowKinds, trainJobKind, type GangScheduler } from '@headway-k8s/jobs';
import { builtInWait, templatedWait, type WaitForMaster } from './pytorch-init-container.js';

export interface TrainingSettings {
  /** The kinds to serve, in lower case. */
  readonly schemes: readonly string[];
  readonly gang: GangScheduler | undefined;
  readonly clusterDomain: string | undefined;
  readonly waitForMaster: WaitForMaster;
  readonly kubectlDeliveryImage: string;
}

const SCHEMES = [
  ...new Set([...kubeflowKinds, trainJobKind].map(({ kind }) => kind.kind.toLowerCase())),
];

export const FLAGS = {
  schemes: {
    name: 'enable-scheme',
    ...Takes.someOf('kind', SCHEMES),
    help: 'A kind to serve, such as `pytorchjob`; repeatable. By default all are served. A kind whose CRD is absent is served once it appears.',
  },
  scheduler: {
    name: 'gang-scheduler-name',
    ...Takes.text('name', "a scheduler's name", (text) => isDnsSubdomain(text.toLowerCase())),
    default: '',
    help: '`volcano`, or a scheduler built with scheduler-plugins. Without it, no PodGroups are made.',
  },
  clusterDomain: {
    name: 'cluster-domain',
    ...Takes.domain,
    variable: 'CUSTOM_CLUSTER_DOMAIN',
    help: "The DNS domain to append after `.svc` in the addresses of `TF_CONFIG`, and of a `v2beta1` MPIJob's hostfile.",
  },
  image: {
    name: 'pytorch-init-container-image',
    ...Takes.text('image'),
    default: 'alpine:3.10',
    help: "The image of the init container that waits for the master's DNS name. It needs `sh`, `sleep`, and `getent` or `nslookup`.",
  },
  tries: {
    name: 'pytorch-init-container-max-tries',
    ...Takes.count,
    default: '100',
    help: "How many times the init container looks up the master's name, 2 s apart.",
  },
  template: {
    name: 'pytorch-init-container-template-file',
    ...Takes.text('file'),
    defaultFile: '/etc/config/initContainer.yaml',
    help: 'A YAML list of init containers to use in place of the default one. It may hold `{{.MasterAddr}}`, `{{.InitContainerImage}}` and `{{.MaxTries}}`.',
  },
  kubectlDeliveryImage: {
    name: 'mpi-kubectl-delivery-image',
    ...Takes.text('image'),
    default: 'ghcr.io/kubeflow/training-v1/kubectl-delivery:latest',
    help: "Puts kubectl in an MPIJob's launcher.",
  },
} satisfies Flags;

export function settingsOf(
  given: OperatorSettings,
): TrainingSettings | { readonly errors: FieldError[] } {
  const errors: FieldError[] = [];
  readGates({ defaults: {}, alwaysOff: ['TrainJobStatus'] }, given, errors);
  const {
    schemes = SCHEMES,
    scheduler,
    image,
    tries,
    template,
    ...rest
  } = readFlags(FLAGS, given, errors);
  if (errors.length > 0) return { errors };

  try {
    return {
      ...rest,
      schemes,
      gang: scheduler ? gangScheduler(scheduler) : undefined,
      waitForMaster: template
        ? templatedWait(template, { image, tries })
        : builtInWait({ image, tries }),
    };
  } catch (error) {
    return { errors: [{ field: `--${FLAGS.template.name}`, message: (error as Error).message }] };
  }
}
