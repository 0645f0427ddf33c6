import { listOf, mapOf, object, optional, text, time } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { objectName, QUEUE_API, toleration } from './fields.js';

const taint = object('A taint that the Nodes carry.', {
  key: text('The key of the taint.'),
  value: optional(text('The value of the taint.')),
  effect: text('NoSchedule and NoExecute must be tolerated; PreferNoSchedule need not be.'),
  timeAdded: optional(time('When the taint was added. It plays no part in matching.')),
});

const schema = object('A kind of Node, such as spot or one model of GPU, that has its own quota.', {
  spec: optional(
    object('How the Nodes are told apart. Without it, the flavor stands for any Node.', {
      nodeLabels: optional(
        mapOf(
          'Labels of the Nodes. They are added to the nodeSelector of admitted Pods.',
          text('The value of the label.'),
          { maxProperties: 8, 'x-kubernetes-map-type': 'atomic' },
        ),
      ),
      nodeTaints: optional(
        listOf('Only Pods that tolerate these are given this flavor.', taint, { maxItems: 8 }),
      ),
      tolerations: optional(listOf('Added to admitted Pods.', toleration, { maxItems: 8 })),
      topologyName: optional(
        objectName('The Topology of the Nodes. With it, a job is admitted only where it fits.'),
      ),
    }),
  ),
});

export type ResourceFlavor = ObjectOf<typeof schema>;
export const ResourceFlavor = defineResource({
  ...QUEUE_API,
  kind: 'ResourceFlavor',
  plural: 'resourceflavors',
  shortNames: ['flavor', 'flavors', 'rf'],
  namespaced: false,
  schema,
});
