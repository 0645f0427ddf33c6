import { setTimeout as sleep } from 'node:timers/promises';
import { controllerReference, isDeleting, Pod } from '@headway-k8s/core';
import { KINDS } from '../harness/manifests.js';

async function stepSweep({ client }, sweep) {
  const { name, namespace } = sweep.metadata;
  const pod = await client.get(Pod, { name, namespace });
  const status = {
    Succeeded: { conditions: [{ type: 'Done', status: 'True' }] },
    Failed: { phase: 'Broken' },
  }[pod?.status.phase];
  if (sweep.spec.control?.paused) {
    if (pod && !isDeleting(pod)) await client.delete(Pod, pod.metadata);
  } else if (!pod) {
    const { metadata, spec } = sweep.spec.stages[0].pod;
    const ownerReferences = [controllerReference(sweep)];
    await client.create(Pod, { metadata: { ...metadata, name, namespace, ownerReferences }, spec });
  } else if (status && !isDeleting(pod)) {
    await client.patch(KINDS.Sweep, sweep.metadata, { status }, { subresource: 'status' });
  }
}

/** Somebody else's controller, which knows nothing of queues. Gives the way to stop it. */
export function runSweeps(world) {
  let isStopped = false;
  const running = (async () => {
    while (!isStopped) {
      const { items } = await world.client.list(KINDS.Sweep);
      const live = items.filter((sweep) => !sweep.status && !isDeleting(sweep));
      await Promise.allSettled(live.map((sweep) => stepSweep(world, sweep)));
      await sleep(300);
    }
  })();
  return () => ((isStopped = true), running);
}
