// Kubernetes' garbage collector.
import { isDeleting, type Stored } from '../model/objects.js';
import { FOREGROUND } from '../model/store.js';
import type { World } from '../world.js';

const BY = 'collector';
const awaitsDependents = ({ metadata }: Stored) =>
  metadata.finalizers?.includes(FOREGROUND) ?? false;

export function runCollector(world: World): void {
  const { store } = world;
  const enqueue = world.batching(5, 1500, (object) => {
    const { ownerReferences = [], finalizers = [] } = object.metadata;
    const owner = world.ownerOf(object);
    if (ownerReferences.length > 0 && !isDeleting(object) && (!owner || awaitsDependents(owner))) {
      const isForeground = owner && world.dependents(object).length > 0;
      store.delete(object, { propagationPolicy: isForeground ? 'Foreground' : 'Background' }, BY);
    } else if (awaitsDependents(object) && world.dependents(object).length === 0) {
      store.patch(
        object,
        { metadata: { finalizers: finalizers.filter((one) => one !== FOREGROUND) } },
        BY,
      );
    }
  });

  store.listeners.add(({ before, after, isGone }) => {
    if (isGone || awaitsDependents(after))
      for (const one of [after, ...world.dependents(after)]) enqueue(one);
    if (!after.metadata.ownerReferences || (before && !isGone)) return;
    const owner = world.ownerOf(after);
    if (!owner || awaitsDependents(owner)) enqueue(isGone && owner ? owner : after);
  });
}
