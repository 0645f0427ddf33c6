import { keyOf } from '@headway-k8s/core';
import { amountOf, type QueueNode, type Usage } from '@headway-k8s/inspect';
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
const BAR_CELLS = 10;

/** A usage bar. Any use fills at least one cell, and only a quota that is all taken fills them all. */
export function bar(used: bigint, quota: bigint): string {
  if (used <= 0n) return '░'.repeat(BAR_CELLS);
  if (used >= quota) return '█'.repeat(BAR_CELLS) + (used > quota ? '+' : '');
  const filled = Math.max(1, Number((used * BigInt(BAR_CELLS)) / quota));
  return '█'.repeat(filled).padEnd(BAR_CELLS, '░');
}

function usageCells({ flavor, resource, used, quota, borrowed, borrowingLimit }: Usage): Cell[] {
  if (quota === undefined) return [flavor, resource, used, '', ''];
  const taken = amountOf(used);
  const own = amountOf(quota);
  const limit = borrowingLimit === undefined ? '' : `/${borrowingLimit}`;
  return [
    flavor,
    resource,
    `${used}/${quota}`,
    [taken > 0n && taken >= own ? 'waiting' : 'plain', bar(taken, own)],
    borrowed && (limit || amountOf(borrowed) > 0n) ? borrowed + limit : '',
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
