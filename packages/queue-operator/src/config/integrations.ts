// Which kinds of job the Configuration file has the operator queue.
import {
  defineKind,
  isDnsSubdomain,
  isLabelKey,
  Pod,
  type FieldError,
  type Kind,
} from '@headway-k8s/core';
import { JOB_KINDS_BY_NAME, frameworkName } from '@headway-k8s/jobs';
import type { ConfigurationFile } from './file.js';
import { jobKindErrors } from './job-kinds.js';
import type { QueueSettings } from './settings.js';

type Integrations = Pick<
  QueueSettings,
  'frameworks' | 'externalFrameworks' | 'labelKeysToCopy' | 'jobKinds'
>;

const kindOf = (group: string, version: string, kind: string) =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });

/** Kinds that Kueue queues and this operator does not. People will put a queue's label on them. */
export const UNSUPPORTED_KINDS: readonly Kind[] = [
  Pod,
  kindOf('apps', 'v1', 'Deployment'),
  kindOf('apps', 'v1', 'StatefulSet'),
  kindOf('leaderworkerset.x-k8s.io', 'v1', 'LeaderWorkerSet'),
  kindOf('workload.codeflare.dev', 'v1beta2', 'AppWrapper'),
  kindOf('sparkoperator.k8s.io', 'v1beta2', 'SparkApplication'),
];

const SUPPORTED = JOB_KINDS_BY_NAME.map(({ kind }) => frameworkName(kind));
const UNSUPPORTED = UNSUPPORTED_KINDS.map(frameworkName);

function frameworkFault(name: string, { manageJobsWithoutQueueName }: ConfigurationFile) {
  if (SUPPORTED.includes(name)) return undefined;
  if (!UNSUPPORTED.includes(name)) return `${name} is not one of ${SUPPORTED.join(', ')}`;
  // Listing an unsupported kind is harmless if only labelled objects count, as the webhook refuses
  // each of those.
  return manageJobsWithoutQueueName
    ? `${name} is not supported, so manageJobsWithoutQueueName cannot apply to it`
    : undefined;
}

export function readIntegrations(file: ConfigurationFile, errors: FieldError[]): Integrations {
  const { frameworks: listed = [], labelKeysToCopy = [] } = file.integrations ?? {};
  const refuse = (field: string, message: string | false | undefined) => {
    if (message) errors.push({ field, message });
  };
  listed.forEach((name, i) => refuse(`integrations.frameworks[${i}]`, frameworkFault(name, file)));
  labelKeysToCopy.forEach((key, i) =>
    refuse(`integrations.labelKeysToCopy[${i}]`, !isLabelKey(key) && "is not a label's key"),
  );
  const frameworks = listed.length > 0 ? listed : ['batch/job'];

  const taken = new Set(frameworks.filter((name) => SUPPORTED.includes(name)));
  const register = (field: string, kind: { readonly group: string; readonly kind: string }) => {
    const name = frameworkName(kind);
    refuse(field, taken.has(name) && `${name} is listed twice`);
    taken.add(name);
  };
  const externalFrameworks = (file.integrations?.externalFrameworks ?? []).map((text, i) => {
    const field = `integrations.externalFrameworks[${i}]`;
    const [, kind = '', group = ''] = /^(\w+)\.\w+\.(.+)$/.exec(text) ?? [];
    if (isDnsSubdomain(group)) register(field, { group, kind });
    else refuse(field, 'must be Kind.version.group, such as Sweep.v1.example.com');
    return { group, kind };
  });
  const jobKinds = file.headway?.jobKinds ?? [];
  jobKinds.forEach((given, i) => {
    errors.push(...jobKindErrors(`headway.jobKinds[${i}]`, given));
    register(`headway.jobKinds[${i}]`, { ...given, group: given.apiVersion.replace(/\/.*/, '') });
  });

  const hasFile = file.apiVersion !== undefined;
  return {
    frameworks: hasFile ? frameworks : undefined,
    externalFrameworks,
    labelKeysToCopy,
    jobKinds,
  };
}
