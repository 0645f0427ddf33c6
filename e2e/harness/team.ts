import { expect } from '@jest/globals';
import { ClusterQueue, LocalQueue, ResourceFlavor, Workload } from '@headway-k8s/api';
import { Driver } from './driver.js';
import { eventually, type World } from './index.js';
import { kindOf } from './manifests.js';

const capacity = { cpu: '1000', memory: '1000Gi', pods: '500' };

/** A Node for each flavor. Pods reach `spot` only with the toleration that its flavor adds. */
export const NODES = [
  { name: 'reserved', labels: { pool: 'reserved' }, capacity },
  {
    name: 'spot',
    labels: { pool: 'spot' },
    taints: [{ key: 'spot', effect: 'NoSchedule' }],
    capacity,
  },
];

export const SPOT_TOLERATION = { key: 'spot', operator: 'Exists' };

const FLAVORS = {
  reserved: { nodeLabels: { pool: 'reserved' } },
  spot: { nodeLabels: { pool: 'spot' }, tolerations: [SPOT_TOLERATION] },
};

/** By flavor: the nominal quota of CPU, or all the fields of that quota. */
type Quotas = Record<string, number | object>;

/** Conditions as `{ type: 'Status/Reason' }`. */
export function conditionsOf({ status }) {
  return Object.fromEntries(
    (status?.conditions ?? []).map((c) => [c.type, `${c.status}/${c.reason}`]),
  );
}

/** A namespace with a ClusterQueue of the same name, its own flavors, and the LocalQueue `main`. */
export class Team extends Driver {
  constructor(
    world: World,
    namespace: string,
    private readonly flavorOwner = namespace,
  ) {
    super(world, namespace);
  }

  /** `cpus` is the quota of each flavor. Without it, no queue is made. */
  static async create(world: World, cpus?: Record<string, number>, spec = {}) {
    const team = await this.in(world);
    if (!cpus) return team;
    await Promise.all([
      ...Object.keys(cpus).map((pool) => team.addFlavor(pool)),
      team.addClusterQueue(cpus, spec),
      team.addLocalQueue(),
    ]);
    return team;
  }

  /** A team for each `[cpus, spec]`. They share the first one's flavors, and a cohort of its name. */
  static async cohort(world: World, ...members) {
    const namespaces = await Promise.all(members.map(() => world.namespace()));
    const [cohortName] = namespaces;
    const teams = namespaces.map((namespace) => new Team(world, namespace, cohortName));
    await Promise.all([
      ...Object.keys(members[0][0]).map((pool) => teams[0].addFlavor(pool)),
      ...members.map(([cpus, spec], index) =>
        teams[index].addClusterQueue(cpus, { cohortName, ...spec }),
      ),
      ...teams.map((team) => team.addLocalQueue()),
    ]);
    return teams;
  }

  get clusterQueue() {
    return { name: this.namespace };
  }

  flavor(pool: string) {
    return `${this.flavorOwner}-${pool}`;
  }

  addFlavor(pool: string) {
    return this.world.client.create(ResourceFlavor, {
      metadata: { name: this.flavor(pool) },
      spec: FLAVORS[pool],
    });
  }

  resourceGroups(cpus: Quotas) {
    const flavors = Object.entries(cpus).map(([pool, quota]) => ({
      name: this.flavor(pool),
      resources: [
        { name: 'cpu', ...(typeof quota === 'object' ? quota : { nominalQuota: quota }) },
      ],
    }));
    return [{ coveredResources: ['cpu'], flavors }];
  }

  addClusterQueue(cpus: Quotas, spec = {}) {
    return this.world.client.create(ClusterQueue, {
      metadata: this.clusterQueue,
      spec: { namespaceSelector: {}, resourceGroups: this.resourceGroups(cpus), ...spec },
    });
  }

  addLocalQueue(name = 'main', spec = {}) {
    return this.world.client.create(LocalQueue, {
      metadata: { name, namespace: this.namespace },
      spec: { clusterQueue: this.namespace, ...spec },
    });
  }

  editClusterQueue(spec: object) {
    return this.world.client.patch(ClusterQueue, this.clusterQueue, { spec });
  }

  setQuota(cpus: Quotas) {
    return this.editClusterQueue({ resourceGroups: this.resourceGroups(cpus) });
  }

  isActive(Active: string) {
    return eventually(async () =>
      expect(conditionsOf(await this.world.read(ClusterQueue, this.clusterQueue))).toEqual({
        Active,
      }),
    );
  }

  /** A Workload that has no job. */
  addWorkload(name: string, { count = 1, requests = { cpu: 1 }, ...spec } = {}) {
    const template = { spec: { containers: [{ name: 'main', resources: { requests } }] } };
    return this.world.client.create(Workload, {
      metadata: { name, namespace: this.namespace },
      spec: { queueName: 'main', podSets: [{ count, template }], ...spec },
    });
  }

  /** Waits until a Workload has these conditions. */
  shows({ metadata }, conditions: object) {
    return eventually(async () => {
      const workload = await this.world.read(Workload, metadata);
      expect(conditionsOf(workload)).toMatchObject(conditions);
      return workload;
    });
  }

  async workloads() {
    return (await this.world.client.list(Workload, { namespace: this.namespace })).items;
  }

  /** Waits until the job has exactly one Workload, with these conditions. */
  workloadOf(job, conditions = {}) {
    return eventually(async () => {
      const own = (await this.workloads()).filter(
        ({ metadata }) => metadata.labels?.['kueue.x-k8s.io/job-uid'] === job.metadata.uid,
      );
      expect(own).toHaveLength(1);
      expect(conditionsOf(own[0])).toMatchObject(conditions);
      return own[0];
    });
  }

  async setActive(job, active: boolean) {
    await this.world.client.patch(Workload, (await this.workloadOf(job)).metadata, {
      spec: { active },
    });
  }

  /** Waits until the job has just these Pods, running on that Node. */
  runs(job, node = 'reserved', count = 1) {
    return eventually(async () => {
      const pods = await this.podsOf(job);
      const seen = pods.map(({ metadata, spec, status }) => [
        status.phase,
        spec.nodeName,
        metadata.deletionTimestamp,
      ]);
      expect(seen).toEqual(Array(count).fill(['Running', node, undefined]));
      return pods;
    });
  }

  /** Waits until the queue operator publishes this wait on the job, and gives its message. */
  async waits(job, reason: string, kind = kindOf(job)) {
    return (await this.world.untilWaiting(kind, job.metadata, 'queue', reason)).message;
  }
}
