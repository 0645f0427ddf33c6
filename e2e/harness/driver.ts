import { expect } from '@jest/globals';
import { defineKind, hasEnded, isDeleting, Pod, ServiceAccount } from '@headway-k8s/core';
import { eventually, scriptPods } from '@headway-k8s/testing';
import { JOB_LABEL, kindOf } from './manifests.js';
import { record } from './record.js';
import type { World } from './world.js';

const rbac = (kind) =>
  defineKind({
    group: 'rbac.authorization.k8s.io',
    version: 'v1',
    kind,
    namespaced: true,
    plural: `${kind.toLowerCase()}s`,
  });

function podLabelsOf({ kind, metadata, spec }) {
  const usual = kind === 'Job' ? 'batch.kubernetes.io/job-name' : 'jobset.sigs.k8s.io/jobset-name';
  const isLabelled = kind === 'Pod' || JSON.stringify(spec ?? {}).includes(JOB_LABEL);
  return { [isLabelled ? JOB_LABEL : usual]: metadata.name };
}

/** A namespace of one test's own, and the ways to act on its jobs and to wait for them. */
export class Driver {
  constructor(
    readonly world: World,
    readonly namespace: string,
  ) {}

  static async in(world: World) {
    return new this(world, await world.namespace());
  }

  get client() {
    return this.world.client;
  }

  submit(manifest, kind = kindOf(manifest)) {
    const metadata = { ...manifest.metadata, namespace: this.namespace };
    return this.client.create(kind, { ...manifest, metadata });
  }

  read(job) {
    return this.world.read(kindOf(job), job.metadata);
  }

  edit(job, patch: object) {
    return this.client.patch(kindOf(job), job.metadata, patch);
  }

  remove(job) {
    return this.client.delete(kindOf(job), job.metadata);
  }

  async list(kind, matchLabels = undefined) {
    const { namespace } = this;
    return (await this.client.list(kind, { namespace, labels: { matchLabels } })).items;
  }

  pods() {
    return this.list(Pod);
  }

  /** Those that have not ended, terminating or not. */
  async livePods(labels = undefined) {
    return (await this.list(Pod, labels)).filter((pod) => !hasEnded(pod));
  }

  podsOf(job) {
    return this.livePods(podLabelsOf(job));
  }

  /** Waits until the job has one Pod that passes `test` and is not terminating. */
  podOf(job, test = (pod) => pod) {
    return eventually(async () => {
      const pods = (await this.podsOf(job)).filter((pod) => !isDeleting(pod) && test(pod));
      expect(pods).toHaveLength(1);
      return pods[0];
    }, 90_000);
  }

  script(job, script) {
    return this.scriptPods(script, podLabelsOf(job));
  }

  scriptPods(script, labels = undefined) {
    return scriptPods(this.client, { namespace: this.namespace, labels }, script);
  }

  /** Every version of every object of a kind from now on, in order, until `stop`. */
  record(kind) {
    return record(this.client, kind, this.namespace);
  }

  /**
   * The kubeconfig of someone who has these rules in this namespace, and nothing elsewhere.
   * On the virtual clock, what `VirtualCluster.inspect` takes in its place.
   */
  async user(name, rules) {
    if (this.world.isVirtual) return { namespace: this.namespace, rules };
    const metadata = { name, namespace: this.namespace };
    await this.client.create(ServiceAccount, { metadata });
    await this.client.create(rbac('Role'), { metadata, rules });
    await this.client.create(rbac('RoleBinding'), {
      metadata,
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    });
    return this.world.cluster.kubeconfigFor(metadata);
  }
}
