// Which kinds of job the Configuration file has the operator queue.
import { isDnsSubdomain, isLabelKey, type FieldError } from '@headway-k8s/core';
import { GATED_KINDS, JOB_KINDS_BY_NAME, frameworkName } from '@headway-k8s/jobs';
import type { ConfigurationFile } from './file.js';
import { jobKindErrors } from './job-kinds.js';
import type { QueueSettings } from './settings.js';

type Integrations = Pick<
  QueueSettings,
  'frameworks' | 'externalFrameworks' | 'labelKeysToCopy' | 'jobKinds'
>;

const FRAMEWORKS = [...JOB_KINDS_BY_NAME.map(({ kind }) => kind), ...GATED_KINDS].map(
  frameworkName,
);

export function readIntegrations(file: ConfigurationFile, errors: FieldError[]): Integrations {
  const { frameworks: listed = [], labelKeysToCopy = [] } = file.integrations ?? {};
  const refuse = (field: string, message: string | false | undefined) => {
    if (message) errors.push({ field, message });
  };
  listed.forEach((name, i) =>
    refuse(
      `integrations.frameworks[${i}]`,
      !FRAMEWORKS.includes(name) && `${name} is not one of ${FRAMEWORKS.join(', ')}`,
    ),
  );
  labelKeysToCopy.forEach((key, i) =>
    refuse(`integrations.labelKeysToCopy[${i}]`, !isLabelKey(key) && "is not a label's key"),
  );
  const frameworks = listed.length > 0 ? listed : ['batch/job'];

  const taken = new Set(frameworks);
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
