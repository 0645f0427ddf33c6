// What queues and flavors must show.
import type { World } from '../../../e2e/harness/world.js';
import { same } from '../compare.js';
import { patiently } from '../ray/submit.js';
import { conditionOf, inNamespace, K, kindOf, numberOf, ofKind } from './objects.js';
import type { Amounts } from './samples.js';

export interface Load {
  readonly admitted?: number;
  readonly pending?: number;
  /** By `flavor/resource`. The rest must be 0. */
  readonly usage?: Amounts;
}

const cellsOf = (flavors = [], amountOf): Amounts =>
  Object.fromEntries(
    flavors.flatMap(({ name, resources }) =>
      resources.map((resource) => [`${name}/${resource.name}`, amountOf(resource)]),
    ),
  );

/** Waits until a setup's ClusterQueue, and these of its LocalQueues, are active with this load. */
export async function checkQueues(
  world: World,
  namespace: string,
  setup,
  { admitted = 0, pending = 0, usage }: Load = {},
  localQueues = ofKind(setup, 'LocalQueue'),
) {
  const [clusterQueue] = ofKind(setup, 'ClusterQueue');
  const flavors = clusterQueue.spec.resourceGroups.flatMap((group) => group.flavors);
  const totals = { ...cellsOf(flavors, () => 0), ...usage };
  const read = (document) => world.read(kindOf(document), document.metadata);

  for (const written of [clusterQueue, ...localQueues.map((one) => inNamespace(one, namespace))]) {
    await patiently(async () => {
      const queue = await read(written);
      const { status = {} } = queue;
      same(
        `the ${written.kind}'s status`,
        {
          active: conditionOf(queue, 'Active'),
          counts: [status.pendingWorkloads, status.reservingWorkloads, status.admittedWorkloads],
          reserved: cellsOf(status.flavorsReservation, ({ total }) => numberOf(total)),
          used: cellsOf(status.flavorsUsage, ({ total }) => numberOf(total)),
        },
        {
          active: 'True/Ready',
          counts: [pending, admitted, admitted],
          reserved: totals,
          used: totals,
        },
      );
    });
  }
  for (const written of [clusterQueue, ...ofKind(setup, 'ResourceFlavor')]) {
    await patiently(async () => {
      const { finalizers } = (await read(written)).metadata;
      same(`the ${written.kind}'s finalizers`, finalizers, [`${K}resource-in-use`]);
    });
  }
}
