// Kubernetes' garbage collector.
import { isDeleting, type Stored } from '../model/objects.js';
import { FOREGROUND, ORPHAN } from '../model/store.js';
import type { World } from '../world.js';

const BY = 'collector';
const hasFinalizer = ({ metadata }: Stored, name: string) =>
  metadata.finalizers?.includes(name) ?? false;
const awaitsDependents = (object: Stored) => hasFinalizer(object, FOREGROUND);
const orphans = (object: Stored) => isDeleting(object) && hasFinalizer(object, ORPHAN);

export function runCollector(world: World): void {
  const { store } = world;
  const release = (object: Stored, finalizer: string) => {
    const finalizers = object.metadata.finalizers?.filter((one) => one !== finalizer);
    store.patch(object, { metadata: { finalizers } }, BY);
  };
  const enqueue = world.batching(5, 1500, (object) => {
    const { ownerReferences = [] } = object.metadata;
    const owner = world.ownerOf(object);
    if (orphans(object)) {
      for (const one of world.dependents(object))
        store.patch(one, { metadata: { ownerReferences: null } }, BY);
      release(object, ORPHAN);
    } else if (world.hasUnknownOwner(object)) {
      return;
    } else if (
      ownerReferences.length > 0 &&
      !isDeleting(object) &&
      (!owner || awaitsDependents(owner))
    ) {
      const isForeground = owner && world.dependents(object).length > 0;
      store.delete(object, { propagationPolicy: isForeground ? 'Foreground' : 'Background' }, BY);
    } else if (awaitsDependents(object) && world.dependents(object).length === 0) {
      release(object, FOREGROUND);
    }
  });

  store.listeners.add(({ before, after, isGone }) => {
    if (orphans(after)) enqueue(after);
    if (isGone || awaitsDependents(after))
      for (const one of [after, ...world.dependents(after)]) enqueue(one);
    const isReowned =
      before?.metadata.ownerReferences?.[0]?.uid !== after.metadata.ownerReferences?.[0]?.uid;
    const former = before && isReowned && world.ownerOf(before);
    if (former) enqueue(former);
    if (!after.metadata.ownerReferences || (!isReowned && !isGone)) return;
    const owner = world.ownerOf(after);
    if (!owner || awaitsDependents(owner)) enqueue(isGone && owner ? owner : after);
  });
}
