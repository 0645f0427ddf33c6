// A service mesh's webhook, which puts its own container first in a Pod.
import type { World } from '../world.js';
import { scriptOf, SIDECAR } from './script.js';

export function runSidecarInjector(world: World): void {
  const { store } = world;
  const { admit } = store;
  store.admit = (object, old) => {
    if (!old && object.kind === 'Pod' && object.metadata.ownerReferences) {
      const { sidecar } = scriptOf(world.rootOf(object));
      if (sidecar)
        object.spec?.containers?.unshift({
          name: SIDECAR,
          image: 'mesh',
          resources: { requests: { cpu: '250m' } },
        });
    }
    admit?.(object, old);
  };
}
