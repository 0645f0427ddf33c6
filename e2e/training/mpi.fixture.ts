// An MPIJob of `v2beta1`, and the means to follow it.
import { expect } from '@jest/globals';
import { MPIJobV2 } from '@headway-k8s/api';
import { ConfigMap, hasEnded, isDeleting, Job } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { podTemplate } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';
import { LABEL } from './scene.js';

export const NEVER_READY = { script: { readyAfter: 'forever' } };

export function mpiJob({ name = 'pi', workers = 2, launcher = {}, worker = {}, ...more } = {}) {
  const { labels, annotations, ...spec } = more;
  const group = (replicas, { restartPolicy, ...pod }) => ({
    replicas,
    restartPolicy,
    template: podTemplate(pod),
  });
  const mpiReplicaSpecs = {
    Launcher: group(1, { restartPolicy: 'Never', ...launcher }),
    Worker: group(workers, worker),
  };
  delete mpiReplicaSpecs.Worker.template.spec.containers[0].command;
  return {
    apiVersion: 'kubeflow.org/v2beta1',
    kind: 'MPIJob',
    metadata: { name, labels, annotations },
    spec: { mpiReplicaSpecs, ...spec },
  };
}

/** Runs one job, named `pi`. */
export class MpiDriver extends Team {
  job;

  async start(options = {}) {
    this.job = await this.submit(mpiJob(options));
    return this;
  }

  named(suffix) {
    return { namespace: this.namespace, name: `pi${suffix}` };
  }

  async inRole(role) {
    const all = await this.livePods({ [`${LABEL}job-role`]: role });
    return all.filter((pod) => !isDeleting(pod) && !hasEnded(pod));
  }

  has(role, count) {
    return eventually(async () => {
      const pods = await this.inRole(role);
      expect(pods.map(({ status }) => status.phase)).toEqual(Array(count).fill('Running'));
      return pods;
    }, 90_000);
  }

  tell(role, script) {
    return this.scriptPods(script, { [`${LABEL}job-role`]: role });
  }

  async endLauncher(exitCode) {
    await this.has('launcher', 1);
    await this.tell('launcher', { runFor: '0s', exitCode });
  }

  launcher() {
    return this.client.get(Job, this.named('-launcher'));
  }

  async files() {
    return (await this.world.read(ConfigMap, this.named('-config'))).data;
  }

  /** Waits for these conditions, each as `Status/Reason`. Gives the status. */
  is(conditions) {
    return eventually(async () => {
      const now = await this.read(this.job);
      expect(conditionsOf(now)).toMatchObject(conditions);
      return now.status;
    }, 90_000);
  }

  suspend(suspend) {
    return this.edit(this.job, { spec: { runPolicy: { suspend } } });
  }

  waitsFor(reason, words = undefined) {
    return this.world.untilWaiting(MPIJobV2, this.job.metadata, 'training', reason, words);
  }
}

export const startMpi = async (world, options = {}) => (await MpiDriver.in(world)).start(options);
export const RUNNING = { Running: 'True/MPIJobRunning' };
export const SUCCEEDED = { Succeeded: 'True/MPIJobSucceeded' };
