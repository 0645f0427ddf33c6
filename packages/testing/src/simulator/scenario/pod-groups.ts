// Pods that are queued by their gates: alone, or in a group whose maker replaces those that it loses.
import { SCRIPT } from '../cluster/script.js';
import { copyOf, hasStopped, isDeleting, type Stored } from '../model/objects.js';
import { NAMESPACE } from '../world.js';
import { queueLabels, template } from './jobs.js';
import { askForTopology } from './racks.js';
import type { User } from './user.js';

export const GROUP_LABEL = 'kueue.x-k8s.io/pod-group-name';
export const GROUP_SIZE = 'kueue.x-k8s.io/pod-group-total-count';

const MAX_REPLACEMENTS = 6;

/** With a `size` of 1, the Pod is of no group. */
export function submitPods(user: User, name: string, size: number): void {
  const { world } = user;
  const { store, dice } = world;
  const script = { runMs: dice.between(2000, 30_000), failOdds: dice.pick([0, 0, 0.3]) };
  const isGroup = size > 1;
  const pod = {
    metadata: {
      generateName: `${name}-`,
      namespace: NAMESPACE,
      labels: { ...queueLabels(dice), ...(isGroup && { [GROUP_LABEL]: name }) },
      annotations: {
        [SCRIPT]: JSON.stringify(script),
        ...(isGroup && { [GROUP_SIZE]: String(size) }),
      },
    },
    spec: template('main', 'Never').spec,
  };
  if (world.hasRacks) askForTopology(dice, pod);
  const isMember = ({ kind, metadata }: Stored) =>
    kind === 'Pod' && metadata.labels?.[GROUP_LABEL] === name;
  let left = size + MAX_REPLACEMENTS;

  /** Deleting the Workload is how a group is ended before it has succeeded. */
  function giveUp(): void {
    const workload = store.get('Workload', { namespace: NAMESPACE, name });
    for (const one of [...store.list('Pod').filter(isMember), workload])
      if (one) store.delete(one, {}, 'user');
  }

  const add = () =>
    world.soon(0, 4000, () => (left-- > 0 ? user.create('Pod', copyOf(pod)) : giveUp()));
  for (let index = 0; index < size; index++) add();

  const hasLeft = (one: Stored) => hasStopped(one) || isDeleting(one);
  store.listeners.add(({ before, after, isGone }) => {
    const isLost =
      before &&
      !hasLeft(before) &&
      (isGone || hasLeft(after)) &&
      after.status?.phase !== 'Succeeded';
    if (isLost && isMember(after)) add();
  });
}
