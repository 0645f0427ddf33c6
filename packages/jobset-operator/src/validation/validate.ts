import {
  isDns1035Label,
  isDnsSubdomain,
  isLabelValue,
  type FieldError,
  type KubeObject,
} from '@headway-k8s/core';
import type { JobSetGates } from '../settings/gates.js';
import { placementErrors } from '../spec/exclusive-placement.js';
import { coordinatorAddress, jobName } from '../spec/names.js';
import {
  isIndexed,
  isTargeted,
  totalReplicas,
  unknownTargets,
  type DefaultedReplicatedJob,
  type DefaultedSpec,
} from '../spec/spec.js';
import { failurePolicyErrors } from './failure-policy.js';
import { claimTemplateErrors } from './volumes.js';

type JobSetMetadata = KubeObject['metadata'];
type FieldErrors = Generator<FieldError>;

const DNS_1035 =
  'at most 63 lower-case letters, digits and dashes, from a letter to a letter or digit';
const URL_PATH = /^[A-Za-z0-9/\-._~%!$&'()*+,;=:]+$/;

/** Everything that is wrong with a JobSet in itself, whatever the cluster holds. */
export function specErrors(
  metadata: JobSetMetadata,
  spec: DefaultedSpec,
  gates: JobSetGates,
): FieldError[] {
  return [
    ...spec.replicatedJobs.flatMap((replicated, index) => {
      const path = `spec.replicatedJobs[${index}]`;
      return [
        ...sizeErrors(path, replicated),
        ...nameErrors(path, metadata, replicated),
        ...dependencyErrors(path, spec, index),
      ];
    }),
    ...successErrors(spec),
    ...failurePolicyErrors(spec, gates),
    ...networkErrors(spec),
    ...coordinatorErrors(metadata, spec),
    ...managerErrors(spec),
    ...claimTemplateErrors(metadata, spec),
    ...placementErrors(metadata, spec),
  ];
}

function* sizeErrors(path: string, replicated: DefaultedReplicatedJob): FieldErrors {
  const { parallelism, completions } = replicated.template.spec;
  if (replicated.replicas < 0) yield { field: `${path}.replicas`, message: 'must not be negative' };
  if (isIndexed(replicated) && parallelism !== undefined && completions === undefined) {
    yield {
      field: `${path}.template.spec.completions`,
      message: 'is required with parallelism, unless completionMode is set to NonIndexed',
    };
  }
}

function* nameErrors(
  path: string,
  metadata: JobSetMetadata,
  replicated: DefaultedReplicatedJob,
): FieldErrors {
  if (!isDns1035Label(replicated.groupName)) {
    yield { field: `${path}.groupName`, message: `must be ${DNS_1035}` };
  }
  const { completions } = replicated.template.spec;
  const job = jobName(metadata, replicated.name, Math.max(replicated.replicas - 1, 0));
  const pod = `${job}-${Math.max((completions ?? 0) - 1, 0)}-xxxxx`;
  const field = `${path}.name`;
  if (!isDns1035Label(job)) {
    yield { field, message: `gives the Job name "${job}", which must be ${DNS_1035}` };
  } else if (isIndexed(replicated) && completions !== undefined && !isDns1035Label(pod)) {
    yield { field, message: `gives Pod names such as "${pod}", which must be ${DNS_1035}` };
  } else if (replicated.name === '' || !isLabelValue(replicated.name)) {
    yield { field, message: 'must start and end with a letter or digit' };
  }
}

function* dependencyErrors(
  path: string,
  { replicatedJobs }: DefaultedSpec,
  position: number,
): FieldErrors {
  for (const [index, { name }] of replicatedJobs[position]?.dependsOn?.entries() ?? []) {
    const found = replicatedJobs.findIndex((replicated) => replicated.name === name);
    if (found >= 0 && found < position) continue;
    yield {
      field: `${path}.dependsOn[${index}].name`,
      message: `"${name}" must be a replicated job earlier in the list`,
    };
  }
}

function* successErrors(spec: DefaultedSpec): FieldErrors {
  const { replicatedJobs, successPolicy } = spec;
  const unknown = unknownTargets('spec.successPolicy', successPolicy, spec);
  const targets = replicatedJobs.filter(({ name }) => isTargeted(successPolicy, name));
  yield* unknown;
  if (replicatedJobs.length === 0) {
    yield { field: 'spec.replicatedJobs', message: 'must have at least one item' };
  } else if (unknown.length === 0 && totalReplicas(targets) === 0) {
    const message = 'can never be met, as the replicated jobs that it counts have no replicas';
    yield { field: 'spec.successPolicy', message };
  }
}

function* networkErrors({ network: { subdomain } }: DefaultedSpec): FieldErrors {
  if (subdomain && !isDns1035Label(subdomain)) {
    yield { field: 'spec.network.subdomain', message: `must be ${DNS_1035}` };
  }
}

function* coordinatorErrors(metadata: JobSetMetadata, spec: DefaultedSpec): FieldErrors {
  if (!spec.coordinator) return;
  const { replicatedJob, jobIndex = 0, podIndex = 0 } = spec.coordinator;
  const at = (field: string, message: string) => ({ field: `spec.coordinator${field}`, message });
  const replicated = spec.replicatedJobs.find(({ name }) => name === replicatedJob);
  if (!replicated) {
    yield at('.replicatedJob', `"${replicatedJob}" is not a replicated job`);
    return;
  }
  const { completions } = replicated.template.spec;
  if (jobIndex < 0 || jobIndex >= replicated.replicas) {
    yield at('.jobIndex', 'must be at least 0, and below the replicas of its replicated job');
  }
  if (!isIndexed(replicated) || completions === undefined) {
    yield at('.replicatedJob', `"${replicatedJob}" must be Indexed and set completions`);
  } else if (podIndex < 0 || podIndex >= completions) {
    yield at('.podIndex', 'must be at least 0, and below the completions of its Job');
  }
  const address = coordinatorAddress(metadata, spec) ?? '';
  if (!isLabelValue(address)) {
    yield at('', `gives the address "${address}", which must fit in a label of 63 characters`);
  }
}

function* managerErrors({ managedBy }: DefaultedSpec): FieldErrors {
  if (managedBy === undefined) return;
  const [domain = '', ...path] = managedBy.split('/');
  if (managedBy.length > 63 || !isDnsSubdomain(domain) || !URL_PATH.test(path.join('/'))) {
    const message = 'must be a domain and a path, such as acme.io/foo, of at most 63 characters';
    yield { field: 'spec.managedBy', message };
  }
}
