// The topology of a run that has one: two racks of two Nodes.
import type { Dice } from '../dice.js';
import type { Stored, Strings, Template } from '../model/objects.js';
import type { World } from '../world.js';
import { HOSTNAME, RACK } from '../cluster/labels.js';

export const TOPOLOGY = 'racks';

const K = 'kueue.x-k8s.io/podset-';

const REQUESTS: readonly [Strings, ...Strings[]] = [
  {},
  { [`${K}required-topology`]: RACK },
  { [`${K}required-topology`]: RACK },
  { [`${K}preferred-topology`]: HOSTNAME },
  { [`${K}slice-required-topology`]: RACK, [`${K}slice-size`]: '2' },
];

export function createTopology({ store }: World): void {
  const levels = [RACK, HOSTNAME].map((nodeLabel) => ({ nodeLabel }));
  store.create('Topology', { metadata: { name: TOPOLOGY }, spec: { levels } }, 'user');
}

/** Gives each Pod template of a job a request of its own. */
export function askForTopology(dice: Dice, job: Pick<Stored, 'spec'>): void {
  JSON.stringify(job, (_, value: Partial<Template> | null) => {
    if (!value?.spec?.containers) return value;
    value.metadata = {
      ...value.metadata,
      annotations: { ...value.metadata?.annotations, ...dice.pick(REQUESTS) },
    };
    return undefined;
  });
}
