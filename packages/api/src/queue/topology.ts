import { listOf, object, rules, text } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { QUEUE_API } from './fields.js';

const level = object('One level.', {
  nodeLabel: text('The label whose value says which domain of this level a Node is in.', {
    minLength: 1,
    maxLength: 316,
  }),
});

const schema = object('How Nodes are grouped, such as into blocks and racks.', {
  spec: object('The levels.', {
    levels: listOf('From the widest down. kubernetes.io/hostname can only be the last.', level, {
      minItems: 1,
      maxItems: 16,
      ...rules(['self == oldSelf', 'cannot be changed']),
    }),
  }),
});

export type Topology = ObjectOf<typeof schema>;
export const Topology = defineResource({
  ...QUEUE_API,
  kind: 'Topology',
  plural: 'topologies',
  shortNames: ['topo'],
  namespaced: false,
  schema,
});
