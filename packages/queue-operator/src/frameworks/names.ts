import type { Kind } from '@headway-k8s/core';

/** What `integrations.frameworks` calls a kind. */
export function frameworkName({ group, kind }: Pick<Kind, 'group' | 'kind'>): string {
  const name = kind.toLowerCase();
  return group === '' || group === 'apps' ? name : `${group}/${name}`;
}
