import { expect } from '@jest/globals';
import { NodeHistory, ResourceFlavor, Topology } from '@headway-k8s/api';
import { Node } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { jobSet } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

export const SUSPECT_TAINT = { key: 'headway.dev/suspect', effect: 'NoSchedule' };
const OWN_TAINT = { key: 'pool', effect: 'NoSchedule' };

/** A JobSet that restarts whole when a Pod fails. */
export function restarting(name, options = {}) {
  const manifest = jobSet(name, options);
  manifest.spec.replicatedJobs[0].template.spec.backoffLimit = 0;
  return { ...manifest, spec: { ...manifest.spec, failurePolicy: { maxRestarts: 5 } } };
}

/** Three tenants that share a queue, and Nodes which no other test's Pods use. */
export class Pool {
  constructor(
    readonly world,
    readonly teams,
    readonly nodes,
  ) {}

  static async create(world, size, { hasTopology = true, cpu = '1' } = {}) {
    const teams = await Promise.all([0, 1, 2].map(() => Team.create(world)));
    const name = teams[0].flavor('own');
    const nodes = Array.from({ length: size }, (_, index) => `${name}-${index}`);
    const labels = { pool: name };
    for (const node of nodes)
      await world.cluster.addNode({ name: node, labels, taints: [OWN_TAINT], capacity: { cpu } });
    const levels = [{ nodeLabel: 'kubernetes.io/hostname' }];
    if (hasTopology) await world.client.create(Topology, { metadata: { name }, spec: { levels } });
    const tolerations = [{ key: OWN_TAINT.key, operator: 'Exists' }];
    await world.client.create(ResourceFlavor, {
      metadata: { name },
      spec: { nodeLabels: labels, tolerations, topologyName: hasTopology ? name : undefined },
    });
    await teams[0].addClusterQueue({ own: 100 });
    for (const team of teams)
      await team.addLocalQueue('main', { clusterQueue: teams[0].namespace });
    return new Pool(world, teams, nodes);
  }

  /** Waits until a job has one running Pod, on this Node. */
  runsOn(team, job, node) {
    return team.podOf(
      job,
      ({ spec, status }) => spec.nodeName === node && status.phase === 'Running',
    );
  }

  /** Runs a JobSet that fails on one Node, is moved to another, and succeeds there. */
  async failOn(team, name, bad, good) {
    const job = await team.submit(restarting(name));
    await this.runsOn(team, job, bad);
    await team.script(job, { runFor: '0s', exitCode: 1 });
    await this.runsOn(team, job, good);
    const { retry } = await this.history(bad, ({ spec }) => {
      const failure = spec.failures.find((one) => one.job.uid === job.metadata.uid);
      expect(failure.retry).toMatchObject({ node: good });
      return failure;
    });
    await team.script(job, { runFor: '0s' });
    await team.workloadOf(job, { Finished: 'True/Succeeded' });
    // Times are in seconds, and the next job must fail after this one has recovered.
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(retry.startedAt) + 1000));
  }

  /** Waits until a Node's history passes a check or matches a pattern. */
  history(name, expected) {
    return eventually(async () => {
      const history = await this.world.read(NodeHistory, { name });
      if (typeof expected === 'function') return expected(history);
      expect(history).toMatchObject(expected);
      return history;
    }, 90_000);
  }

  isTainted(name, isExpected = true) {
    return eventually(async () => {
      const { taints } = (await this.world.read(Node, { name })).spec;
      expect(taints).toEqual(isExpected ? [OWN_TAINT, SUSPECT_TAINT] : [OWN_TAINT]);
    });
  }
}
