import { keyOf, readableQuantity } from '@headway-k8s/core';
import { amountOf, type QueueNode, type Usage } from '@headway-k8s/inspect';
import { bar } from '../terminal/bar.js';
import type { Cell } from '../terminal/table.js';

const HEADING = [
  'NAME',
  'PENDING',
  'ADMITTED',
  'FLAVOR',
  'RESOURCE',
  'USED',
  '',
  'BORROWED',
  'NOTE',
];

function usageCells({ flavor, resource, used, quota, borrowed, borrowingLimit }: Usage): Cell[] {
  const readable = (quantity: string) => readableQuantity(resource, amountOf(quantity));
  if (quota === undefined) return [flavor, resource, readable(used), '', ''];
  const taken = amountOf(used);
  const own = amountOf(quota);
  const limit = borrowingLimit === undefined ? '' : `/${readable(borrowingLimit)}`;
  return [
    flavor,
    resource,
    `${readable(used)}/${readable(quota)}`,
    [taken > 0n && taken >= own ? 'waiting' : 'plain', bar(taken, own)],
    borrowed && (limit || amountOf(borrowed) > 0n) ? readable(borrowed) + limit : '',
  ];
}

function rowsBelow(
  node: QueueNode,
  lead: string,
  indent: string,
  withNamespaces: boolean,
): Cell[][] {
  const { kind, name, pending, admitted, trouble, members } = node;
  // A LocalQueue's unused resources are left out, as its ClusterQueue's rows already list them.
  const [first = ['', '', '', '', ''], ...rest] = node.usage
    .filter(({ used }) => kind !== 'LocalQueue' || amountOf(used) > 0n)
    .map(usageCells);
  return [
    [
      `${lead}${kind} ${withNamespaces ? keyOf(node) : name}`,
      pending?.toString() ?? '-',
      admitted?.toString() ?? '-',
      ...first,
      trouble ? ['waiting', `${trouble.reason}: ${trouble.message}`] : '',
    ],
    ...rest.map((cells) => [indent + (members.length > 0 ? '│' : ''), '', '', ...cells, '']),
    ...members.flatMap((member, index) => {
      const [branch, trunk] = index === members.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return rowsBelow(member, indent + branch, indent + trunk, withNamespaces);
    }),
  ];
}

export function rowsOf(roots: readonly QueueNode[], withNamespaces: boolean): Cell[][] {
  return [HEADING, ...roots.flatMap((root) => rowsBelow(root, '', '', withNamespaces))];
}
