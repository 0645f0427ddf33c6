// This folder places Pods on Nodes, as Kueue's topology-aware scheduling does. This file keeps what
// each Node has free. It lasts from cycle to cycle, and recounts only the Nodes that have changed.
import { byName, Node, readAmounts, type Index, type Use, type View } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { HOSTNAME, hostOf, isByHost } from '../../model/topology/assignment.js';
import { whyExcluded, whyUnsuited, type NodeFilter } from './node-filter.js';
import { DomainTree } from './tree.js';
import { addUnits, maxUnits, unitsOf, type Units } from './units.js';
import { ANY_POD_USE, assignedUsage, NODE_PODS, podUsage } from './usage.js';
import type { AssignedUsage, ByNode, Holder, PlacedPods, PodUsage } from './usage.js';

const NODE_USE: Use = {
  kind: Node,
  watch: true,
  project: [
    'spec.taints',
    'spec.unschedulable',
    'status.allocatable',
    'status.conditions.type',
    'status.conditions.status',
  ],
};

export const topologyUses = ({ topology }: QueueSettings): Use[] =>
  topology ? [NODE_USE, ANY_POD_USE] : [];

const allNodes: Index<Node, ByNode<Node>> = {
  kind: Node,
  keys: () => [''],
  empty: () => ({ byNode: new Map(), changed: new Set() }),
  add({ byNode, changed }, node) {
    byNode.set(node.metadata.name, node);
    changed.add(node.metadata.name);
  },
  remove({ byNode, changed }, { metadata: { name } }) {
    byNode.delete(name);
    changed.add(name);
  },
};

export const hostnameOf = ({ metadata }: Node) => metadata.labels?.[HOSTNAME] ?? '';

/** How many Pods are on each Node, by its index. */
export type NodeCounts = ReadonlyMap<number, number>;

/** For each resource, its amount on each Node. */
export class Columns {
  private readonly byResource = new Map<string, Float64Array>();

  constructor(private readonly length: number) {}

  /** A resource that no Node has gets no column, as any tenant can name one. */
  of(resource: string): Float64Array {
    return this.byResource.get(resource) ?? new Float64Array(this.length);
  }

  set(node: number, units: Units): void {
    for (const column of this.byResource.values()) column[node] = 0;
    for (const [resource, amount] of units) {
      const column = this.of(resource);
      column[node] = amount;
      this.byResource.set(resource, column);
    }
  }
}

/** Bounds the memory of filters that tenants choose. */
const MAX_MASKS = 512;

export class NodeTable {
  /** In order of name. Everything else refers to a Node by its index here. */
  readonly nodes: Node[];
  /** What is left beside all Pods, and all assignments to single Nodes. */
  readonly free: Columns;
  /** What would be left if only each Node's own Pods ran. */
  readonly idle: Columns;
  private readonly byName = new Map<string, number>();
  private readonly byHost = new Map<string, number[]>();
  private readonly named = new WeakMap<PlacedPods, NodeCounts>();
  private readonly trees = new Map<string, DomainTree>();
  private readonly masks = new Map<
    string,
    { readonly mask: Uint8Array; readonly test: (node: Node) => boolean }
  >();

  constructor(
    nodes: Iterable<Node>,
    public pods: PodUsage,
    public assigned: AssignedUsage,
  ) {
    this.nodes = [...nodes].sort(byName);
    this.free = new Columns(this.nodes.length);
    this.idle = new Columns(this.nodes.length);
    this.nodes.forEach((node, index) => {
      this.byName.set(node.metadata.name, index);
      this.byHost.set(hostnameOf(node), [...(this.byHost.get(hostnameOf(node)) ?? []), index]);
      this.recount(index);
    });
  }

  /** Empty if a pod set's domains are wider than a Node. A search for victims asks this many times. */
  nodesNamedBy(placed: PlacedPods): NodeCounts {
    const known = this.named.get(placed);
    if (known) return known;
    const nodes = new Map<number, number>();
    for (const domain of isByHost(placed) ? placed.domains : []) {
      const node = this.byHost.get(hostOf(domain))?.[0];
      if (node !== undefined) nodes.set(node, (nodes.get(node) ?? 0) + domain.count);
    }
    this.named.set(placed, nodes);
    return nodes;
  }

  treeOf(levels: readonly string[]): DomainTree {
    const tree = this.trees.get(levels.join()) ?? new DomainTree(levels, this.nodes);
    this.trees.set(levels.join(), tree);
    return tree;
  }

  /** 1 for each Node that passes a filter. With `isIdle`, one that is down for now passes too. */
  maskOf(filter: NodeFilter, isIdle: boolean): Uint8Array {
    const key = JSON.stringify([filter, isIdle]);
    const known = this.masks.get(key);
    if (known) return known.mask;
    const test = (node: Node) => !(isIdle ? whyUnsuited : whyExcluded)(node, filter);
    const mask = Uint8Array.from(this.nodes, (node) => Number(test(node)));
    if (this.masks.size >= MAX_MASKS) this.masks.clear();
    this.masks.set(key, { mask, test });
    return mask;
  }

  /** A pod set takes the greater of what it is assigned and what its Pods there request. */
  holdersOn(node: Node): ReadonlyMap<Holder, Units> {
    const holders = new Map<Holder, Units>(this.pods.byNode.get(node.metadata.name));
    for (const [{ holder, requests }, { count }] of this.assigned.byNode.get(hostnameOf(node)) ??
      [])
      holders.set(holder, maxUnits(holders.get(holder), addUnits(new Map(), requests, count)));
    return holders;
  }

  /** Takes in what has changed. Returns false if a Node has come, gone or been labelled anew. */
  update(nodes: ByNode<Node>, pods: PodUsage, assigned: AssignedUsage): boolean {
    const due = new Set<number | undefined>();
    for (const name of nodes.changed) {
      const index = this.byName.get(name) ?? -1;
      const before = this.nodes[index];
      const after = nodes.byNode.get(name);
      // The cache keeps the very same object for each part that is unchanged.
      if (!before || !after || before.metadata.labels !== after.metadata.labels) return false;
      this.nodes[index] = after;
      if (before.spec === after.spec && before.status === after.status) continue;
      for (const { mask, test } of this.masks.values()) mask[index] = Number(test(after));
      due.add(index);
    }
    // A bucket that empties is replaced by a new one, so the last one's changes count too.
    for (const { changed } of new Set([this.pods, pods]))
      for (const name of changed) due.add(this.byName.get(name));
    for (const { changed } of new Set([this.assigned, assigned]))
      for (const host of changed) for (const index of this.byHost.get(host) ?? []) due.add(index);
    this.pods = pods;
    this.assigned = assigned;
    for (const index of due) if (index !== undefined) this.recount(index);
    return true;
  }

  private recount(index: number): void {
    const node = this.nodes[index] as Node;
    const holders = this.holdersOn(node);
    const left = addUnits(allocatableOf(node), holders.get(NODE_PODS) ?? new Map(), -1);
    this.idle.set(index, left);
    for (const [holder, units] of holders) if (holder !== NODE_PODS) addUnits(left, units, -1);
    this.free.set(index, left);
  }
}

export const allocatableOf = ({ status }: Node) => unitsOf(readAmounts(status?.allocatable));

const tables = new WeakMap<object, NodeTable>();

/** Reading it wakes a decision on any change to a Node, or to what is on one. */
export function nodeTableOf(view: View): NodeTable {
  const nodes = view.bucket(allNodes, '');
  const pods = view.bucket(podUsage, '');
  const assigned = view.bucket(assignedUsage, '');
  const known = tables.get(nodes);
  const table = known?.update(nodes, pods, assigned)
    ? known
    : new NodeTable(nodes.byNode.values(), pods, assigned);
  tables.set(nodes, table);
  for (const { changed } of [nodes, pods, assigned]) changed.clear();
  return table;
}
