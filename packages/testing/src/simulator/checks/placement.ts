// Checks topology assignments against the Nodes, by the API's contract alone.
import { conditionOf, hasStopped, valueAt, type Stored } from '../model/objects.js';
import { HOSTNAME, RACK } from '../cluster/labels.js';
import type { World } from '../world.js';
import { cpusOfPod, holdingWorkloads, holdsQuota, runningSliceOf } from './object-state.js';

const AVOIDED = 'headway.dev/avoided-nodes';

const cpusOn = (node: Stored | undefined) =>
  Number(valueAt(node?.status, ['allocatable', 'cpu']) ?? Infinity);

/** Each Node that a Workload is assigned, once for each pod set. */
function placesOf({ spec, status }: Stored) {
  return (status?.admission?.podSetAssignments ?? []).flatMap(({ name, topologyAssignment }) => {
    const podSet = spec?.podSets?.find((one) => one.name === name);
    return (topologyAssignment?.slices ?? []).flatMap(
      ({ domainCount, valuesPerLevel: [hosts], podCounts }) =>
        Array.from({ length: domainCount }, (_, at) => ({
          podSet,
          node:
            hosts?.universal ??
            [
              hosts?.individual?.prefix,
              hosts?.individual?.roots[at],
              hosts?.individual?.suffix,
            ].join(''),
          cpus:
            (podCounts.universal ?? podCounts.individual?.[at] ?? 0) *
            cpusOfPod(podSet?.template.spec),
        })),
    );
  });
}

const cpusAt = (node: string, workloads: readonly Stored[]) =>
  workloads
    .flatMap(placesOf)
    .reduce((sum, place) => (place.node === node ? sum + place.cpus : sum), 0);

export function checkPlacements(world: World): void {
  const nodeNamed = (name: string) => world.store.get('Node', { name });
  world.store.listeners.add(({ before, after }) => {
    if (after.kind !== 'Workload' || !before || !holdsQuota(after)) return;
    const places = placesOf(after);
    const added = places.filter(({ node }) => cpusAt(node, [after]) > cpusAt(node, [before]));
    if (conditionOf(after, 'Evicted')?.reason === 'NodeFailures' && !conditionOf(before, 'Evicted'))
      world.count('evicted for a Node');
    if (added.length === 0) return;
    world.count(holdsQuota(before) ? 'placed again' : 'placed');
    for (const { node } of added)
      if (cpusAt(node, holdingWorkloads(world)) > cpusOn(nodeNamed(node)))
        world.violate('no Node is overfilled', after, node);
    for (const podSet of after.spec?.podSets?.filter((one) => one.topologyRequest?.required) ??
      []) {
      const own = places.filter((place) => place.podSet === podSet);
      if (
        new Set(own.flatMap(({ node }) => nodeNamed(node)?.metadata.labels?.[RACK] ?? [])).size > 1
      )
        world.violate('a required level is kept', after, podSet.name);
    }
  });
}

export function checkPinnedPods(world: World): void {
  for (const pod of world.store
    .list('Pod')
    .filter((one) => !hasStopped(one) && one.spec?.nodeName)) {
    const workloads = world.dependents(world.rootOf(pod), 'Workload').filter(holdsQuota);
    const host = String(valueAt(pod.spec, ['nodeSelector', HOSTNAME]));
    if (workloads.length > 0 && cpusOfPod(pod.spec) > 0 && cpusAt(host, workloads) === 0)
      world.violate('a Pod runs where it is assigned', pod);
  }
}

/** The racks in which a slice has to grow, as the one that it replaces requires them. */
function racksKeptBy(world: World, slice: Stored) {
  const running = runningSliceOf(world, slice);
  return (running ? placesOf(running) : [])
    .filter(({ podSet }) => podSet?.topologyRequest?.required)
    .map(({ node }) => world.store.get('Node', { name: node })?.metadata.labels?.[RACK]);
}

/** Whether no rack has room for all of a Workload's Pods. If one has, it suits every request. */
export function lacksRoom(world: World, workload: Stored, { ifEmpty = false } = {}): boolean {
  if (!world.hasRacks) return false;
  const podSets = workload.spec?.podSets ?? [];
  const largest = Math.max(...podSets.map(({ template }) => cpusOfPod(template.spec)));
  const slots = new Map<string | undefined, number>();
  // A job that was retried may wait for other Nodes than those that it avoids.
  const avoided = ifEmpty ? [] : (workload.metadata.annotations?.[AVOIDED]?.split(',') ?? []);
  for (const node of world.store.list('Node')) {
    const { name, labels } = node.metadata;
    const pods = world.store
      .list('Pod')
      .filter((pod) => pod.spec?.nodeName === name && !hasStopped(pod));
    // A pinned Pod is counted by its assignment, which leaves out its sidecar.
    const unassigned = ({ spec }: Stored) =>
      cpusOfPod(spec, '') - (valueAt(spec, ['nodeSelector', HOSTNAME]) ? cpusOfPod(spec) : 0);
    const used = pods.reduce(
      (sum, pod) => sum + unassigned(pod),
      cpusAt(name, holdingWorkloads(world)),
    );
    const free = avoided.includes(name) ? 0 : Math.max(0, cpusOn(node) - (ifEmpty ? 0 : used));
    slots.set(labels?.[RACK], (slots.get(labels?.[RACK]) ?? 0) + Math.floor(free / largest));
  }
  const pods = podSets.reduce((sum, { count }) => sum + count, 0);
  const kept = racksKeptBy(world, workload);
  return kept.some((rack) => (slots.get(rack) ?? 0) < pods) || Math.max(...slots.values()) < pods;
}
