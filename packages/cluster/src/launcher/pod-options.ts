import { UserError } from '@headway-k8s/core/runtime';
import type { ClusterOptions, NodeSpec } from '../cluster.js';
import { DURATION_FORMS, scriptedDuration } from '../node/script.js';

export function nodesOf({ nodes = 1 }: ClusterOptions): readonly NodeSpec[] {
  if (typeof nodes !== 'number') return nodes;
  if (!Number.isSafeInteger(nodes) || nodes < 0) {
    throw new UserError(`nodes must be a whole number, 0 or more, not ${nodes}.`);
  }
  return Array.from({ length: nodes }, (_, index) => ({ name: `node-${index + 1}` }));
}

export function checkPodOptions({ pods, simulatedRunFor, images }: ClusterOptions): void {
  if (images && pods !== 'process') throw new UserError('images needs pods to be "process".');
  if (simulatedRunFor === undefined) return;
  if (pods !== 'simulated') throw new UserError('simulatedRunFor needs pods to be "simulated".');
  if (scriptedDuration(simulatedRunFor) === undefined) {
    throw new UserError(`simulatedRunFor must be ${DURATION_FORMS}, not "${simulatedRunFor}".`);
  }
}
