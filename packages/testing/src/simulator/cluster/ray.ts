// Ray's job API. A head knows only the jobs that were submitted to that very Pod, since it
// last started.
import { isDeleting, type Stored } from '../model/objects.js';
import type { Answer } from '../model/server.js';
import type { World } from '../world.js';
import { scriptOf } from './script.js';
import { Serve } from './serve.js';

interface RayJobInfo {
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'STOPPED';
  readonly start_time: number;
  end_time?: number;
}

const rayIn = ({ status }: Stored) => status?.containerStatuses?.find(({ name }) => name === 'ray');
const keyOf = (head: Stored, id: string) =>
  `${head.metadata.uid} ${rayIn(head)?.restartCount ?? 0} ${id}`;

export class Ray {
  /** No dashboard answers the operator until this time. */
  hangsUntil = 0;
  private readonly jobs = new Map<string, RayJobInfo>();
  private readonly submittedByOperator = new Set<string>();

  readonly serve: Serve;

  constructor(private readonly world: World) {
    this.serve = new Serve(world);
  }

  headOf(cluster: string | undefined): Stored | undefined {
    return this.world.store.list('Pod').find((pod) => {
      const { labels = {} } = pod.metadata;
      const isUp = rayIn(pod)?.state.running !== undefined && !isDeleting(pod);
      return isUp && labels['ray.io/cluster'] === cluster && labels['ray.io/node-type'] === 'head';
    });
  }

  /** Submits the job unless the head has it. */
  ensure(head: Stored, id: string): RayJobInfo {
    const { world } = this;
    const key = keyOf(head, id);
    const known = this.jobs.get(key);
    if (known) return known;
    const job: RayJobInfo = { status: 'RUNNING', start_time: world.time.now };
    this.jobs.set(key, job);
    const { runMs, failOdds, flaw } = scriptOf(world.rootOf(head));
    if (flaw !== 'hangs')
      world.soon(runMs, runMs, () =>
        this.end(job, world.dice.chance(failOdds) ? 'FAILED' : 'SUCCEEDED'),
      );
    world.note(`Ray starts ${id} in ${head.metadata.name}`);
    return job;
  }

  /**
   * Answers a dashboard request, whose `path` starts with the cluster's name. Undefined if no head
   * runs.
   */
  answer(path: string, body: string | undefined): Answer | undefined {
    const [, cluster, , api, asked, verb] = path.split('/');
    const head = this.headOf(cluster);
    if (!head) return undefined;
    if (api === 'serve') return this.serve.answer(head, body);
    const id = asked || (JSON.parse(body ?? '') as { submission_id: string }).submission_id;
    const job = this.jobs.get(keyOf(head, id));
    if (asked) {
      if (job && verb === 'stop') this.end(job, 'STOPPED');
      return job
        ? { status: 200, text: JSON.stringify(job) }
        : { status: 404, text: `Job ${id} does not exist` };
    }
    if (job) return { status: 500, text: `Job with submission_id ${id} already exists` };
    if (this.submittedByOperator.has(id))
      this.world.violate('no duplicate submission', head, `ran ${id} again`);
    this.submittedByOperator.add(id);
    this.ensure(head, id);
    return { status: 200, text: '{}' };
  }

  private end(job: RayJobInfo, status: RayJobInfo['status']): void {
    if (job.status === 'RUNNING') Object.assign(job, { status, end_time: this.world.time.now });
  }
}
