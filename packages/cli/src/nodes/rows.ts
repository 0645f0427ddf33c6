import { isGpu, ONE } from '@headway-k8s/core';
import { amountOf, type NodeResource, type NodeSummary } from '@headway-k8s/inspect';
import { bar } from '../terminal/bar.js';
import type { Cell } from '../terminal/table.js';

const HEADING = ['NAME', 'GPUS', '', 'FREE', 'CPUS', 'MEMORY', 'NOTE'];
const GIB = ONE << 30n;

const rounded = (amount: bigint, unit = ONE) =>
  String(Math.round(Number((100n * amount) / unit) / 10) / 10);

function usageCells(nodes: readonly NodeSummary[]): Cell[] {
  const total = (isCounted: (resource: string) => boolean, part: keyof NodeResource) =>
    nodes
      .flatMap(({ resources }) => Object.entries(resources))
      .reduce(
        (sum, [name, amounts]) => (isCounted(name) ? sum + amountOf(amounts[part]) : sum),
        0n,
      );
  const share = (isCounted: (resource: string) => boolean, unit = ONE) =>
    `${rounded(total(isCounted, 'used'), unit)}/${rounded(total(isCounted, 'allocatable'), unit)}`;
  const gpus = total(isGpu, 'allocatable');
  return [
    ...(gpus > 0n
      ? [share(isGpu), bar(total(isGpu, 'used'), gpus), rounded(total(isGpu, 'free'))]
      : ['-', '', '-']),
    share((name) => name === 'cpu'),
    `${share((name) => name === 'memory', GIB)}Gi`,
  ];
}

/** The headings above a Node, from its Topology down. */
const headingsOf = ({ topology, domains }: NodeSummary) =>
  topology === undefined ? [] : [`Topology ${topology}`, ...domains.map(({ value }) => value)];

const inOrder = new Intl.Collator('en', { numeric: true }).compare;

function rowsAt(nodes: readonly NodeSummary[], depth: number, indent: string): Cell[][] {
  const groups = new Map<string, NodeSummary[]>();
  for (const node of nodes) {
    const name = headingsOf(node)[depth] ?? node.name;
    const members = groups.get(name) ?? [];
    members.push(node);
    groups.set(name, members);
  }
  return [...groups]
    .sort(([a], [b]) => inOrder(a, b))
    .flatMap(([name, members], index) => {
      const branches = index === groups.size - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      const [branch = '', trunk = ''] = depth > 0 ? branches : [];
      const cells = [indent + branch + name, ...usageCells(members)];
      const node = members.find((one) => headingsOf(one).length === depth);
      if (!node) return [[...cells, ''], ...rowsAt(members, depth + 1, indent + trunk)];
      const warnings = [node.suspect ? 'suspect' : [], node.unavailable ?? []].flat();
      const note = [...warnings, ...node.jobs].join(', ');
      return [[...cells, [warnings.length > 0 ? 'waiting' : 'plain', note]]];
    });
}

export const rowsOf = (nodes: readonly NodeSummary[]): Cell[][] => [
  HEADING,
  ...rowsAt(nodes, 0, ''),
];
