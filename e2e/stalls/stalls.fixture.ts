import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { Namespace, publishedWaits } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import type { World } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { Team } from '../harness/team.js';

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

/** Runs jobs under the stall policy, and follows their stall records. */
export class StallDriver extends Team {
  private queue: string | null = null;

  /** A namespace with these annotations, and a queue if `cpus` is given. */
  static async under(world: World, annotations = {}, cpus = undefined) {
    const team = await this.create(world, cpus && { reserved: cpus });
    if (cpus) team.queue = 'main';
    await team.annotate(annotations);
    return team;
  }

  annotate(values) {
    const metadata = { annotations: asking(values) };
    return this.client.patch(Namespace, { name: this.namespace }, { metadata });
  }

  run(framework, options = {}, name = framework.kind.toLowerCase()) {
    return this.submit(framework.make(name, { queue: this.queue, ...options }));
  }

  async look(job) {
    const now = await this.read(job);
    return { ...now, record: stallRecordOf(now), wait: publishedWaits(now)[0] };
  }

  /** Waits until the job, with its `record` and `wait`, passes a check or matches a pattern. */
  until(job, expected) {
    return patiently(async () => {
      const seen = await this.look(job);
      try {
        if (typeof expected === 'function') await expected(seen);
        else expect(seen).toMatchObject(expected);
      } catch (error) {
        const { record, wait, status } = seen;
        const about = JSON.stringify({ record, wait, status });
        throw new Error(`${job.kind}: ${about}\n${error.message}`, { cause: error });
      }
      return seen;
    });
  }
}

export function queueConfig(world: World, timeout: string) {
  const frameworks = [
    ...['batch/job', 'jobset.x-k8s.io/jobset', 'ray.io/rayjob', 'ray.io/raycluster'],
    'ray.io/rayservice',
    ...crds(['training'])
      .filter(({ spec }) => spec.names.kind.endsWith('Job'))
      .map(({ spec }) => `${spec.group}/${spec.names.kind.toLowerCase()}`),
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
