// Counts of the cluster's Nodes, which change seldom and so wake their readers seldom.
import { isDeepStrictEqual } from 'node:util';
import { isGpu, Node, type Index, type View } from '@headway-k8s/core';
import { problemsOf, type Problem } from './problems.js';

/** Nodes with GPUs are compared with each other, as a cluster may have many more without. */
export const hasGpus = ({ status }: Node): boolean =>
  Object.keys(status?.allocatable ?? {}).some(isGpu);

interface Counts {
  nodes: number;
  readonly byProblem: Map<string, number>;
}

export class Census {
  private readonly index: Index<Node, Counts>;

  constructor(private readonly known: readonly string[]) {
    const tally = (step: number) => (counts: Counts, node: Node) => {
      counts.nodes += step;
      for (const name of new Set(problemsOf(node, known).map((one) => one.name)))
        counts.byProblem.set(name, (counts.byProblem.get(name) ?? 0) + step);
    };
    this.index = {
      kind: Node,
      keys: (node) => [String(hasGpus(node))],
      empty: () => ({ nodes: 0, byProblem: new Map() }),
      add: tally(1),
      remove: tally(-1),
      equals: isDeepStrictEqual,
    };
  }

  all(view: View): number {
    return view.bucket(this.index, 'true').nodes + view.bucket(this.index, 'false').nodes;
  }

  like(node: Node, view: View): number {
    return view.bucket(this.index, String(hasGpus(node))).nodes;
  }

  /** A Node's problems, less those that most Nodes like it have too. */
  problemsOf(node: Node, view: View): Problem[] {
    return problemsOf(node, this.known).filter(({ name }) => {
      const { nodes, byProblem } = view.bucket(this.index, String(hasGpus(node)));
      return (byProblem.get(name) ?? 0) <= Math.max(1, nodes / 2);
    });
  }
}
