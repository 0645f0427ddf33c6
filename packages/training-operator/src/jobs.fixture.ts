import { FRAMEWORKS } from './frameworks/all.js';
import { settingsOf } from './settings/settings.js';
import { readJob } from './spec/read.js';

export const frameworkOf = (kind: string) =>
  FRAMEWORKS.find((framework) => framework.kind.kind === kind);

export const settingsWith = (flags = {}) =>
  settingsOf({ flags, featureGates: {}, fields: {}, ownNamespace: 'system' });

/** A count stands for a plain replica spec, and an object is merged into its main container. */
export function objectOf(kind: string, types: object, spec = {}) {
  const { jobKind, container = 'main' } = frameworkOf(kind);
  const replicas = Object.entries(types).map(([type, value]) => {
    const {
      replicas = 1,
      restartPolicy,
      more = [],
      ...main
    } = typeof value === 'number' ? { replicas: value } : value;
    return [
      type,
      {
        replicas,
        restartPolicy,
        template: { spec: { containers: [{ name: container, image: 'i', ...main }, ...more] } },
      },
    ];
  });
  const metadata = { name: 'j', namespace: 'ns', uid: 'job-uid', resourceVersion: '1' };
  return {
    apiVersion: 'kubeflow.org/v1',
    kind,
    metadata,
    spec: { [jobKind.replicasField]: Object.fromEntries(replicas), ...spec },
  };
}

export function manifestContextOf(kind: string, types: object, spec = {}, flags = {}) {
  const framework = frameworkOf(kind);
  const { job, errors } = readJob(framework, objectOf(kind, types, spec));
  if (errors) throw new Error(JSON.stringify(errors));
  return { framework, job, settings: settingsWith(flags) };
}
