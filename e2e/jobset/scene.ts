import { JobSet } from '@headway-k8s/api';
import { isDeleting, Job, Pod, publishedWaits } from '@headway-k8s/core';
import { expect } from '@jest/globals';
import { eventually, podScript } from '../harness/index.js';
import { P } from './manifests.js';

export const nameOf = (object) => object.metadata.name;
export const uidOf = (object) => object.metadata.uid;
export const conditionOf = (object, type) =>
  object.status?.conditions?.find((c) => c.type === type);

/** One JobSet in a namespace of its own, and the ways in which tests act on it and look at it. */
export async function sceneIn(world, name = 'js', within) {
  const { client } = world;
  const namespace = within ?? (await world.namespace());
  const self = { namespace, name };
  const list = async (kind, labels) => {
    const { items } = await client.list(kind, { namespace, labels: { matchLabels: labels } });
    return items.sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  };

  const scene = {
    client,
    namespace,
    self,
    named: (other) => ({ namespace, name: other }),
    create: (spec, metadata) => client.create(JobSet, { metadata: { ...self, ...metadata }, spec }),
    get: () => client.get(JobSet, self),
    edit: (spec) => client.patch(JobSet, self, { spec }),
    job: (job) => client.get(Job, scene.named(job)),
    jobs: () => list(Job, { [`${P}jobset-name`]: name }),
    jobNames: async () => (await scene.jobs()).map(nameOf),
    pods: () => list(Pod, { [`${P}jobset-name`]: name }),

    /** Waits until exactly so many Pods are running, and gives them. */
    running: (count, labels = {}) =>
      eventually(async () => {
        const pods = await list(Pod, { [`${P}jobset-name`]: name, ...labels });
        const running = pods.filter((pod) => pod.status.phase === 'Running' && !isDeleting(pod));
        expect(running.map(nameOf)).toHaveLength(count);
        return running;
      }),

    script: (pod, script) =>
      client.patch(Pod, pod.metadata, { metadata: { annotations: podScript(script) } }),
    exit: (pod, code = 0) => scene.script(pod, { runFor: '0', exitCode: code }),

    /** Waits until the JobSet's status has these fields. */
    status: (fields) =>
      eventually(async () => {
        const jobSet = await scene.get();
        expect(jobSet.status).toMatchObject(fields);
        return jobSet;
      }),

    counts: (replicatedJob, counts) =>
      scene.status({
        replicatedJobsStatus: expect.arrayContaining([
          expect.objectContaining({ name: replicatedJob, ...counts }),
        ]),
      }),

    condition: (type, fields = {}) =>
      eventually(async () => {
        const condition = conditionOf(await scene.get(), type);
        expect(condition).toMatchObject({ status: 'True', ...fields });
        return condition;
      }),

    async waitsFor(reason, words) {
      await world.untilWaiting(JobSet, self, 'jobset', reason, words);
      expect(
        publishedWaits(await scene.get()).filter(({ operator }) => operator !== 'jobset'),
      ).toEqual([]);
    },

    stopsWaiting: () =>
      eventually(async () => expect(publishedWaits(await scene.get())).toEqual([])),

    /** Waits for an Event that fits each of these, as "Type Reason: message". */
    events: (...expected) =>
      eventually(async () => {
        const events = await world.eventsOf(await scene.get());
        const seen = events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
        for (const words of expected) expect(seen).toContainEqual(expect.stringMatching(words));
      }),

    gone: (kind, other) =>
      eventually(async () => expect(await client.get(kind, scene.named(other))).toBeUndefined()),
  };
  return scene;
}
