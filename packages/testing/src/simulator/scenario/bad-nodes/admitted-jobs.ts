// Stands in for admission and the Job controller, which take most of a run's time and judge no Node.
import { hasStopped, ownedBy, type Stored } from '../../model/objects.js';
import type { World } from '../../world.js';

const BY = 'job-controller';

export function runAdmittedJobs(world: World): void {
  const { store, time } = world;
  const condition = (type: string, reason = type) => ({
    type,
    reason,
    message: '',
    status: 'True',
    lastTransitionTime: time.stamp(),
  });
  const setStatus = (object: Stored, status: object) =>
    store.patch(object, { status }, BY, { ofStatus: true });

  function createPod(job: Stored): void {
    const { name, namespace, uid } = job.metadata;
    const labels = { 'headway.dev/queued-job-uid': uid, 'kueue.x-k8s.io/podset': 'main' };
    const metadata = { generateName: `${name}-`, namespace, labels, ownerReferences: ownedBy(job) };
    store.create('Pod', { metadata, spec: job.spec?.template?.spec }, BY);
  }

  function admit(job: Stored): void {
    const { name, namespace, uid } = job.metadata;
    const labels = { 'kueue.x-k8s.io/job-uid': uid };
    const podSets = [
      { name: 'main', count: 1, template: { spec: job.spec?.template?.spec ?? {} } },
    ];
    const metadata = { name, namespace, labels, ownerReferences: ownedBy(job) };
    const workload = store.create(
      'Workload',
      { metadata, spec: { queueName: 'main', podSets } },
      BY,
    );
    const assignment = {
      name: 'main',
      count: 1,
      flavors: { cpu: 'any' },
      resourceUsage: { cpu: '1' },
    };
    setStatus(workload, {
      admission: { clusterQueue: 'all', podSetAssignments: [assignment] },
      conditions: [condition('QuotaReserved'), condition('Admitted')],
    });
    createPod(job);
  }

  function afterEnd(pod: Stored): void {
    const job = world.rootOf(pod);
    const hasFailed = pod.status?.phase === 'Failed';
    if (hasFailed && world.dependents(job, 'Pod').length <= (job.spec?.backoffLimit ?? 0)) {
      createPod(job);
      return;
    }
    setStatus(job, { conditions: [condition(hasFailed ? 'Failed' : 'Complete')] });
    const finished = condition('Finished', hasFailed ? 'Failed' : 'Succeeded');
    for (const workload of world.dependents(job, 'Workload'))
      setStatus(workload, { conditions: [...(workload.status?.conditions ?? []), finished] });
  }

  store.listeners.add(({ before, after }) => {
    if (after.kind === 'Job' && !before) world.soon(0, 0, () => admit(after));
    if (after.kind === 'Pod' && hasStopped(after) && before && !hasStopped(before))
      world.soon(200, 4000, () => afterEnd(after));
  });
}
