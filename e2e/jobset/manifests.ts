import { podScript } from '@headway-k8s/testing';

export const P = 'jobset.sigs.k8s.io/';
export const EXCLUSIVE = 'alpha.jobset.sigs.k8s.io/exclusive-topology';

export const SUCCEEDS = { runFor: '100ms' };
export const FAILS = { runFor: '100ms', exitCode: 1 };

/** A replicated job whose Jobs fail with their first Pod. Unscripted Pods run for ever. */
export function replicated(
  name,
  { pods = 1, script = {}, job, pod, container, metadata, ...rest } = {},
) {
  const template = {
    metadata: { annotations: podScript(script) },
    spec: {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'none', ...container }],
      ...pod,
    },
  };
  const spec = { parallelism: pods, completions: pods, backoffLimit: 0, template, ...job };
  return { name, template: { metadata, spec }, ...rest };
}

export const after = (name, status) => ({ dependsOn: [{ name, status }] });

export function plainJob(namespace, name, labels) {
  const { spec } = replicated(name).template;
  return { metadata: { namespace, name, labels }, spec };
}
