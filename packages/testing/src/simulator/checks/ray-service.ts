// Checks that a RayService keeps the cluster that serves, and ends up as its spec says.
import type { Ray } from '../cluster/ray.js';
import { BROKEN_IMAGE } from '../cluster/serve.js';
import { conditionOf, isDeleting, valueAt, type Stored } from '../model/objects.js';
import { SERVICE } from '../scenario/ray-service.js';
import type { World } from '../world.js';
import { waitsOf } from './object-state.js';

export const SERVICE_SWITCHED = 'service switched over';
const SERVE_SERVICE = { ...SERVICE.metadata, name: `${SERVICE.metadata.name}-serve-svc` };

const selectedBy = (service: Stored | undefined) =>
  valueAt(service?.spec, ['selector', 'ray.io/cluster']) as string | undefined;
const imageIn = (clusterSpec: unknown) =>
  valueAt(clusterSpec, ['headGroupSpec', 'template', 'spec', 'containers', 0, 'image']);

export function checkServing(world: World, { serve }: Ray): void {
  const { store } = world;
  /** Each edit of the image, and each suspension, may need one more cluster. */
  let clustersLeft = 1;

  function checkCluster(before: Stored | undefined, cluster: Stored, service: Stored): void {
    if (!before && --clustersLeft < 0) world.violate('no cluster without a cause', cluster);
    if (!before || isDeleting(before) || !isDeleting(cluster)) return;
    const isStopping =
      isDeleting(service) || service.spec?.suspend || conditionOf(service, 'Suspending');
    if (!isStopping && selectedBy(store.get('Service', SERVE_SERVICE)) === cluster.metadata.name)
      world.violate('no serving cluster deleted', cluster);
  }

  store.listeners.add(({ before, after }) => {
    const owner = world.ownerOf(after);
    if (after.kind === SERVICE.kind && before) {
      const [was, is] = [before, after].map(({ spec }) => imageIn(spec?.['rayClusterConfig']));
      if (was !== is || (before.spec?.suspend && !after.spec?.suspend)) clustersLeft++;
    }
    if (after.kind === 'RayCluster' && owner?.kind === SERVICE.kind)
      checkCluster(before, after, owner);
    if (after.metadata.name !== SERVE_SERVICE.name || selectedBy(before) === selectedBy(after))
      return;
    if (before) world.count(SERVICE_SWITCHED);
    if (!serve.haveServed.has(selectedBy(after)))
      world.violate('no requests to a cluster that never served', after);
  });
}

export function checkServiceSettled(world: World, ray: Ray): void {
  const service = world.store.get(SERVICE.kind, SERVICE.metadata);
  if (!service) return;
  const { spec = {} } = service;
  const clusters = world.dependents(service, 'RayCluster');
  const selected = selectedBy(world.store.get('Service', SERVE_SERVICE));
  const image = imageIn(spec['rayClusterConfig']);
  const head = selected ? ray.headOf(selected) : undefined;
  const importPath = head && ray.serve.importPathOf(head);
  const isReady = conditionOf(service, 'Ready') !== undefined;
  const seen = {
    areCurrent: clusters.map((cluster) => imageIn(cluster.spec) === image).sort(),
    waits: waitsOf(service).map(({ reason }) => reason),
    serves: isReady && importPath !== undefined,
  };
  const ifBroken = selected
    ? { areCurrent: [false, true], waits: ['UpgradePending'], serves: true }
    : { areCurrent: [true], waits: ['ServeApplicationFailed'], serves: false };
  const ifRunning =
    image === BROKEN_IMAGE ? ifBroken : { areCurrent: [true], waits: [], serves: true };
  const expected = spec.suspend ? { areCurrent: [], waits: [], serves: false } : ifRunning;
  if (JSON.stringify(seen) !== JSON.stringify(expected))
    world.violate('a service is as its spec says', service, JSON.stringify(seen));
  else if (
    importPath &&
    image !== BROKEN_IMAGE &&
    !String(spec['serveConfigV2']).includes(importPath)
  )
    world.violate('a service is as its spec says', service, `runs ${importPath}`);
}
