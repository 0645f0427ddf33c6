// A RayService, which its user upgrades, reconfigures, suspends and deletes at random.
import { BROKEN_IMAGE } from '../cluster/serve.js';
import { NAMESPACE, type World } from '../world.js';

export const SERVICE = { kind: 'RayService', metadata: { namespace: NAMESPACE, name: 'chat' } };
const BY = 'user';

function withImage(image: string) {
  const container = { name: 'ray', image };
  const template = { spec: { terminationGracePeriodSeconds: 5, containers: [container] } };
  return { rayClusterConfig: { headGroupSpec: { rayStartParams: {}, template } } };
}

const withModel = (version: number) => ({
  serveConfigV2: `applications: [{name: model, import_path: "model:v${version}"}]`,
});

export const SERVICE_EDITS = {
  'upgrade a service': ({ store, dice }) =>
    store.patch(SERVICE, { spec: withImage(dice.pick(['one', 'two', BROKEN_IMAGE])) }, BY),
  'reconfigure a service': ({ store, dice }) =>
    store.patch(SERVICE, { spec: withModel(dice.between(1, 9)) }, BY),
  'suspend a service'(world) {
    const set = (suspend: boolean) => world.store.patch(SERVICE, { spec: { suspend } }, BY);
    if (world.dice.chance(0.7)) world.soon(1, 20_000, () => set(false));
    set(true);
  },
  'delete a service': ({ store, dice }) =>
    store.delete(SERVICE, { propagationPolicy: dice.pick(['Background', 'Foreground']) }, BY),
} satisfies Record<string, (world: World) => unknown>;

const ODDS: readonly (readonly [keyof typeof SERVICE_EDITS, number])[] = [
  ['upgrade a service', 0.9],
  ['upgrade a service', 0.5],
  ['reconfigure a service', 0.6],
  ['suspend a service', 0.25],
  ['delete a service', 0.15],
];

export function runRayService(world: World, periodMs: number): void {
  const { store, dice } = world;
  const spec = {
    ...withImage('one'),
    ...withModel(0),
    rayClusterDeletionDelaySeconds: dice.pick([0, 20]),
  };
  store.create(SERVICE.kind, { metadata: SERVICE.metadata, spec }, BY);
  for (const [name] of ODDS.filter(([, odds]) => dice.chance(odds)))
    world.soon(periodMs / 4, periodMs, () => {
      SERVICE_EDITS[name](world);
      world.count(name);
    });
}
