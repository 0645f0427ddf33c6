import type { Pod } from '@headway-k8s/core';
import type { Verdict } from './runtime.js';

/** A Pod with a limit on its ephemeral storage has gone over it. Any other is a victim of its Node. */
export function evictionOf({ spec }: Pod): Verdict & { readonly isDisruption: boolean } {
  const limited = spec.containers.find(({ resources }) => resources?.limits?.['ephemeral-storage']);
  const limit = limited?.resources?.limits?.['ephemeral-storage'];
  // A kubelet's messages end in a space.
  const message = limit
    ? `Pod ephemeral local storage usage exceeds the total limit of containers ${limit}. `
    : 'The node was low on resource: memory. ';
  return { reason: 'Evicted', message, isDisruption: !limit };
}
