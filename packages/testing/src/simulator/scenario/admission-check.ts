// An admission check, and its controller, which answers at random.
import { conditionOf, type Stored } from '../model/objects.js';
import type { World } from '../world.js';

const BY = 'check-controller';
const ANSWERS = ['Ready', 'Retry', 'Rejected'] as const;
export const CHECK_ANSWERS = ANSWERS.map((state) => `check: ${state}`);

interface CheckState {
  readonly name: string;
  readonly state: string;
  readonly retryCount?: number;
}

const checksOf = ({ status }: Stored) => (status?.['admissionChecks'] ?? []) as CheckState[];

/** Adds a check that has its queue's name. Returns the queue's `admissionChecksStrategy`. */
export function addAdmissionCheck(world: World, name: string): object {
  const { store, dice, time } = world;
  const check = store.create(
    'AdmissionCheck',
    { metadata: { name }, spec: { controllerName: BY } },
    BY,
  );
  const active = { type: 'Active', status: 'True', reason: 'Active', message: '' };
  const conditions = [{ ...active, lastTransitionTime: time.stamp() }];
  store.patch(check, { status: { conditions } }, BY, { ofStatus: true });

  const ownIn = (workload: Stored) => checksOf(workload).find((one) => one.name === name);
  const isAsked = (workload: Stored) =>
    workload.status?.admission?.clusterQueue === name && ownIn(workload)?.state === 'Pending';
  const answer = world.batching(100, 8000, (workload) => {
    if (!isAsked(workload)) return;
    const mayRefuse = (ownIn(workload)?.retryCount ?? 0) < 2 && dice.chance(0.3);
    const state = mayRefuse ? dice.pick(['Retry', 'Retry', 'Rejected']) : 'Ready';
    const podSetUpdates = workload.spec?.podSets?.map((podSet) => ({
      name: podSet.name,
      nodeSelector: { zone: dice.pick(['east', 'west']) },
    }));
    const said = { state, lastTransitionTime: time.stamp(), requeueAfterSeconds: 5, podSetUpdates };
    const admissionChecks = checksOf(workload).map((one) =>
      one.name === name ? { ...one, ...said } : one,
    );
    store.patch(workload, { status: { admissionChecks } }, BY, { ofStatus: true });
    world.count(`check: ${state}`, workload.metadata.name);
  });

  store.listeners.add(({ before, after, isGone }) => {
    if (after.kind !== 'Workload' || isGone) return;
    if (isAsked(after)) answer(after);
    const isAdmitted = before && !conditionOf(before, 'Admitted') && conditionOf(after, 'Admitted');
    if (
      isAdmitted &&
      after.status?.admission?.clusterQueue === name &&
      ownIn(after)?.state !== 'Ready'
    )
      world.violate('no admission before its checks', after);
  });
  return { admissionChecks: [{ name }] };
}
