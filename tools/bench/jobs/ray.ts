import { RayJob } from '@headway-k8s/api';
import { Job, Pod } from '@headway-k8s/core';
import { completeJob, has, podTemplate, runPod } from './below.js';
import { Play } from './play.js';

/** A job's cluster has its name, and a suffix. */
export const jobOfPod = ({ metadata }): string =>
  metadata.labels?.['ray.io/cluster']?.replace(/-[^-]+$/, '');

export function clusterSpec(pods: number, ports?: object[]) {
  const group = { rayStartParams: {}, template: podTemplate('ray', { ports }) };
  const replicas = pods - 1;
  const workers = { groupName: 'workers', replicas, minReplicas: 0, maxReplicas: replicas };
  return { headGroupSpec: group, workerGroupSpecs: [{ ...workers, ...group }] };
}

export class RayPlay extends Play {
  readonly kind = RayJob;
  readonly usualCount = 200;
  protected readonly usualSize = 2;
  runsPodsAtOnce = true;
  /** By job, its submitter and what that would have told Ray. */
  private readonly submitted = new Map<string, { submitter; head; id: string }>();
  private readonly ending = new Set<string>();

  manifest(metadata, size: number) {
    return { metadata, spec: { entrypoint: 'python train.py', rayClusterSpec: clusterSpec(size) } };
  }

  protected async follow() {
    const { arena } = this;
    const dashboard = arena.world.dashboard;
    await arena.watch(Pod, async (pod) => {
      if (!this.isSubmitted(jobOfPod(pod)) || pod.status.phase !== 'Pending') return;
      await Promise.all([
        this.see(jobOfPod(pod), pod, () => false),
        this.runsPodsAtOnce && runPod(arena.client, pod),
      ]);
    });
    await arena.watch(Job, async (submitter) => {
      const job = submitter.metadata.ownerReferences?.[0].name;
      if (this.childrenOf(job).length === 0) return;
      if (has('Complete')(submitter)) this.milestones.reach(job, 'ended');
      if (this.submitted.has(job)) return;
      const { env } = submitter.spec.template.spec.containers[0];
      const valueOf = (wanted: string) => env.find(({ name }) => name === wanted).value;
      const cluster = this.childrenOf(job)[0].metadata.labels['ray.io/cluster'];
      const head = dashboard.head(submitter.metadata.namespace, cluster);
      const id = valueOf('RAY_JOB_SUBMISSION_ID');
      head.set(id, 'RUNNING');
      this.submitted.set(job, { submitter, head, id });
      if (this.ending.has(job)) await this.end(job);
    });
    await this.finishWhen(RayJob, ({ status }) => status?.jobDeploymentStatus === 'Complete');
  }

  /** Ray's job succeeds, and its submitter with it, as soon as there is one. */
  async end(job: string) {
    this.ending.add(job);
    const { submitter, head, id } = this.submitted.get(job) ?? {};
    head?.set(id, 'SUCCEEDED');
    if (submitter) await this.endChild(submitter);
  }

  endChild = (submitter) => completeJob(this.arena.client, submitter);
}
