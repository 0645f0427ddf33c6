// The domains of one Topology. Its leaves are always Nodes, even if its lowest level is wider, as a
// Pod needs its room on one Node.
import type { Node } from '@headway-k8s/core';
import { isByHost } from '../../model/topology/assignment.js';
import { compareText } from '../../model/workload/order.js';

export interface Domain {
  /** Numbers the domains of a tree in order of their label values. */
  readonly id: number;
  /** 0 for the root, and 1 for the Topology's first level. */
  readonly depth: number;
  /** Its own label value, after those of the domains above it. */
  readonly values: readonly string[];
  readonly parent: Domain | undefined;
  readonly children: Domain[];
  /** For a leaf, the index of its Node. Otherwise -1. */
  readonly node: number;
}

export function ancestorAt(domain: Domain, depth: number): Domain {
  return domain.parent && domain.depth > depth ? ancestorAt(domain.parent, depth) : domain;
}

export function leavesOf(domain: Domain): Domain[] {
  return domain.node >= 0 ? [domain] : domain.children.flatMap(leavesOf);
}

export class DomainTree {
  readonly domains: Domain[] = [];
  readonly byDepth: Domain[][] = [];
  /** Each domain's `node`, side by side, as a count reads them all. */
  readonly nodeById: number[] = [];
  readonly root = this.add(undefined, '', -1);
  /** By the index of a Node. One that lacks a level's label has none. */
  readonly leafOf: (Domain | undefined)[] = [];
  /** The levels that an assignment names. */
  readonly assignedLevels: readonly string[];
  private readonly assignable = new Map<string, Domain>();

  constructor(
    readonly levels: readonly string[],
    nodes: readonly Node[],
  ) {
    const hasHosts = isByHost({ levels });
    this.assignedLevels = hasHosts ? levels.slice(-1) : levels;
    const rows = nodes.flatMap(({ metadata: { name, labels = {} } }, node) => {
      const values = levels.flatMap((level) => labels[level] ?? []);
      if (values.length < levels.length) return [];
      // A space sorts before every character of a label's value.
      return [{ node, key: values.join(' '), path: hasHosts ? values : [...values, name] }];
    });
    for (const { node, path } of rows.sort((a, b) => compareText(a.key, b.key))) {
      // No selector could tell two Nodes of one hostname apart, so only the first is used.
      if (hasHosts && this.find(path)) continue;
      let at = this.root;
      for (const [index, value] of path.entries()) {
        const last = at.children.at(-1);
        at =
          last?.values[index] === value
            ? last
            : this.add(at, value, index === path.length - 1 ? node : -1);
        if (at.depth === levels.length) this.assignable.set(this.assignedValuesOf(at).join(), at);
      }
      this.leafOf[node] = at;
    }
  }

  /** The depth of the level with this label. */
  depthOf(label: string): number {
    return this.levels.indexOf(label) + 1;
  }

  /** The values by which an assignment names a domain of the Topology's lowest level. */
  assignedValuesOf({ values }: Domain): readonly string[] {
    return values.slice(-this.assignedLevels.length);
  }

  find(values: readonly string[]): Domain | undefined {
    return this.assignable.get(values.slice(-this.assignedLevels.length).join());
  }

  private add(parent: Domain | undefined, value: string, node: number): Domain {
    const values = parent ? [...parent.values, value] : [];
    const domain = {
      id: this.domains.length,
      depth: values.length,
      values,
      parent,
      children: [],
      node,
    };
    this.domains.push(domain);
    this.nodeById.push(node);
    (this.byDepth[domain.depth] ??= []).push(domain);
    parent?.children.push(domain);
    return domain;
  }
}
