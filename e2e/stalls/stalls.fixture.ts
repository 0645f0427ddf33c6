import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { isDeleting, Namespace, Pod, publishedWaits } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import type { World } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { teamIn } from '../queue/frameworks.fixture.js';
import { KINDS } from '../queue/jobs.fixture.js';

export const LONG = 300_000;
export const STUCK = { script: { stuck: 'ImagePullBackOff' } };

export const asking = (values: Record<string, string>) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`headway.dev/${key}`, value]));

/** The flag that gives an operator this file. */
export function fileFlag({ cluster }: World, flag: string, name: string, content: object) {
  const path = join(cluster.privateDirectory, name);
  writeFileSync(path, JSON.stringify(content));
  return `--${flag}=${path}`;
}

/** What its status gives as the cause of its failure, if it has failed. */
export function failureOf({ status }) {
  if (status?.jobDeploymentStatus === 'Failed') return status.message;
  return status?.conditions?.find((one) => one.type === 'Failed' && one.status === 'True')?.message;
}

/** A namespace with these annotations, and a queue if `cpus` is given. */
export async function siteIn(world: World, annotations = {}, cpus = undefined) {
  const team = await teamIn(world, cpus && { reserved: cpus });
  const { namespace } = team;
  const annotate = (values) =>
    world.client.patch(
      Namespace,
      { name: namespace },
      { metadata: { annotations: asking(values) } },
    );
  await annotate(annotations);

  const look = async (job) => {
    const now = await team.read(job);
    return { ...now, record: stallRecordOf(now), wait: publishedWaits(now)[0] };
  };
  return Object.assign(team, {
    annotate,
    look,
    run: (framework, options = {}, name = framework.kind.toLowerCase()) =>
      team.submit(framework.make(name, { queue: cpus ? 'main' : null, ...options })),
    /** Waits until the job, with its `record` and `wait`, passes a check or matches a pattern. */
    until: (job, expected) =>
      patiently(async () => {
        const seen = await look(job);
        try {
          if (typeof expected === 'function') await expected(seen);
          else expect(seen).toMatchObject(expected);
        } catch (error) {
          const { record, wait, status } = seen;
          const about = JSON.stringify({ record, wait, status });
          throw new Error(`${job.kind}: ${about}\n${error.message}`, { cause: error });
        }
        return seen;
      }),
    async livePods() {
      const { items } = await world.client.list(Pod, { namespace });
      return items.filter(({ status }) => !['Succeeded', 'Failed'].includes(status.phase));
    },
    podOf: (job, test = (pod) => pod) =>
      patiently(async () => {
        const pods = (await team.podsOf(job)).filter((pod) => !isDeleting(pod) && test(pod));
        expect(pods).toHaveLength(1);
        return pods[0];
      }),
    remove: (job) => world.client.delete(KINDS[job.kind], job.metadata),
  });
}

export function queueConfig(world: World, timeout: string) {
  const frameworks = [
    ...['batch/job', 'jobset.x-k8s.io/jobset', 'ray.io/rayjob', 'ray.io/raycluster'],
    ...crds(['training']).map(({ spec }) => `kubeflow.org/${spec.names.kind.toLowerCase()}`),
  ];
  return fileFlag(world, 'config', `queue-${timeout}.yaml`, {
    apiVersion: 'config.kueue.x-k8s.io/v1beta2',
    kind: 'Configuration',
    integrations: { frameworks },
    resources: { excludeResourcePrefixes: ['memory', 'ephemeral-storage'] },
    waitForPodsReady: {
      timeout,
      requeuingStrategy: { backoffBaseSeconds: 1, backoffMaxSeconds: 1 },
    },
  });
}
