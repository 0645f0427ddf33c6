// Tells the containers that do a job's work from its sidecars. It goes by name, because a webhook may
// put a container anywhere in a Pod.
import { asksForGpu, DEFAULT_CONTAINER } from '@headway-k8s/core';
import type { Container, PodTemplateSpec } from '@headway-k8s/core';

/** A template in a custom resource may be malformed. */
function containersOf({ spec }: PodTemplateSpec): Container[] {
  const containers: unknown = spec?.containers;
  return Array.isArray(containers) ? (containers.filter(Boolean) as Container[]) : [];
}

export const declaredContainersOf = (template: PodTemplateSpec): string[] =>
  containersOf(template).map(({ name }) => name);

/** The template's default container, or else those with GPUs, or else all that it declares. */
export function mainContainersOf(template: PodTemplateSpec): string[] {
  const all = containersOf(template);
  if (all.length === 1) return declaredContainersOf(template);
  const named = all.filter(
    ({ name }) => name === template.metadata?.annotations?.[DEFAULT_CONTAINER],
  );
  const withGpus = all.filter((container) => asksForGpu({ containers: [container] }));
  return ([named, withGpus].find(({ length }) => length > 0) ?? all).map(({ name }) => name);
}
