// Whatever a kubelet or the node controller reports, a job whose main container is down is not
// called healthy. Each kind's own operator decides, on the objects of a job that ran.
import { expect } from '@jest/globals';
import fc from 'fast-check';
import { timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { onlyVirtualTest } from '../harness/both-clocks.js';
import { patiently } from '../harness/patiently.js';
import { EVERY_KIND, WhyDriver } from '../why/why.fixture.js';
import { LONG, StallDriver } from './stalls.fixture.js';

/** The longest that a Pod may be unready before that is a wait. */
const GRACE_MS = 60_000;

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const word = optional(
  fc.constantFrom(
    ...['Error', 'Unknown', 'OOMKilled', 'StartError', 'Completed', 'Evicted', 'NodeShutdown'],
    ...['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff', 'ErrImagePull', 'NeverSeen'],
  ),
);

function statesUntil(now) {
  const time = optional(fc.nat(7200).map((seconds) => timestamp(now - seconds * 1000)));
  const exit = (min) =>
    fc.record({
      exitCode: fc.integer({ min, max: 255 }),
      reason: word,
      startedAt: time,
      finishedAt: time,
    });
  const running = fc.record({ running: fc.record({ startedAt: time }) });
  const notRunning = (min) =>
    fc.oneof(
      fc.record({ terminated: exit(min) }),
      fc.record({ waiting: fc.record({ reason: word }) }),
      fc.constantFrom(undefined, {}),
    );
  const container = (state, ready) =>
    fc.record({
      state,
      ready,
      started: optional(fc.boolean()),
      restartCount: fc.nat(9),
      lastState: fc.record({ terminated: exit(0) }, { requiredKeys: [] }),
    });
  const conditions = (...types) =>
    fc
      .tuple(
        ...types.map((type) =>
          optional(
            fc.record({
              type: fc.constant(type),
              status: fc.constantFrom('True', 'False', 'Unknown'),
              reason: word,
              lastTransitionTime: time,
            }),
          ),
        ),
      )
      .map((all) => all.filter(Boolean));
  return fc.record({
    main: fc.oneof(container(notRunning(1), fc.boolean()), container(running, fc.constant(false))),
    sidecar: optional(container(fc.oneof(running, notRunning(0)), fc.boolean())),
    restartPolicy: fc.constantFrom('Never', 'OnFailure', 'Always'),
    status: fc.record({
      phase: fc.constantFrom(undefined, 'Pending', 'Running', 'Unknown', 'Failed'),
      reason: word,
      conditions: conditions('Ready', 'ContainersReady', 'PodReadyToStartContainers'),
    }),
    node: optional(conditions('Ready', 'MemoryPressure', 'NetworkUnavailable')),
  });
}

/** The objects, with one Pod and its Node in the drawn state. An injected sidecar comes first. */
function withState(objects, pod, { main, sidecar, restartPolicy, status, node }) {
  const injected = sidecar ? [{ name: 'proxy' }] : [];
  const containerStatuses = [
    ...injected.map((one) => ({ ...one, ...sidecar })),
    { name: pod.spec.containers[0].name, ...main },
  ];
  const spec = { ...pod.spec, restartPolicy, containers: [...injected, ...pod.spec.containers] };
  return objects.flatMap((object) => {
    if (object === pod) return { ...pod, spec, status: { ...status, containerStatuses } };
    if (object.kind !== 'Node' || object.metadata.name !== spec.nodeName) return object;
    return node ? { ...object, status: { conditions: node } } : [];
  });
}

export function anyStateScenarios(world) {
  /** Whether every operator leaves the job, and any that it owns, as running and with no wait. */
  function isCalledHealthy(objects, jobs, now) {
    return ['jobset', 'training', 'ray', 'queue'].every((name) =>
      jobs.every((job) => {
        const { controllers } = world.operator(name).instance;
        const controller = controllers.find(
          ({ kind }) => kind.kind === job.kind && (kind.includes?.(job) ?? true),
        );
        const {
          outcome,
          status,
          writes = [],
        } = controller?.decide(job, viewOf(objects, { now })) ?? {};
        const hasFailed = /"type":"(Failed|Restarting)"/.test(JSON.stringify(status ?? {}));
        const replaces = [...writes].some(({ kind }) => kind?.kind === 'Pod');
        return outcome?.state !== 'waiting' && !hasFailed && !replaces;
      }),
    );
  }

  onlyVirtualTest(
    'no job of any kind is called healthy while its main container is dead or unready',
    async () => {
      const team = await StallDriver.under(world, {}, 20);
      const all = await Promise.all(EVERY_KIND.map((framework) => team.run(framework)));
      for (const job of all) {
        await new WhyDriver(world, team.namespace).until(job, ({ state }) =>
          expect(state).toBe('running'),
        );
        const { uid } = (await team.podOf(job)).metadata;
        const [objects, jobs] = await patiently(() => {
          const stored = world.cluster.model.store.all();
          const isOfJob = ({ kind, metadata }) =>
            metadata.uid === job.metadata.uid ||
            (kind === 'RayCluster' && metadata.ownerReferences?.[0].uid === job.metadata.uid);
          const own = stored.filter(isOfJob);
          expect([job.kind, isCalledHealthy(stored, own, Date.now() + GRACE_MS)]).toEqual([
            job.kind,
            true,
          ]);
          return [stored, own];
        });
        const pod = objects.find(({ metadata }) => metadata.uid === uid);
        const now = Date.now();
        fc.assert(
          fc.property(statesUntil(now), (state) => {
            const changed = withState(objects, pod, state);
            expect([job.kind, isCalledHealthy(changed, jobs, now + GRACE_MS)]).toEqual([
              job.kind,
              false,
            ]);
          }),
          { seed: 1, numRuns: Number(process.env['HEADWAY_TEST_RUNS'] ?? 100) },
        );
      }
    },
    LONG,
  );
}
