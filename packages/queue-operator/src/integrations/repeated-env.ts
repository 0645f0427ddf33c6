import { draftOf, type PodTemplateSpec } from '@headway-k8s/core';
import { setAt, valueAt } from '@headway-k8s/jobs';

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/**
 * Each variable in its first place, with its last value. Kueue's CRD refuses a Workload that repeats
 * one, and Kueue stops a job whose Workload has them in any other way.
 */
export function withoutRepeatedEnv(template: PodTemplateSpec): PodTemplateSpec {
  let draft: PodTemplateSpec | undefined;
  for (const list of ['containers', 'initContainers']) {
    for (const [index, container] of itemsOf(valueAt(template, ['spec', list])).entries()) {
      const env = itemsOf(valueAt(container, ['env']));
      const named = new Map(env.map((variable) => [valueAt(variable, ['name']), variable]));
      if (named.size < env.length)
        setAt((draft ??= draftOf(template)), ['spec', list, index, 'env'], [...named.values()]);
    }
  }
  return draft ?? template;
}
