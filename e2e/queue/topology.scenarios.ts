import { expect } from '@jest/globals';
import { ResourceFlavor, Topology, Workload } from '@headway-k8s/api';
import { Node } from '@headway-k8s/core';
import { localTest, matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { fromCli } from '../harness/cli-source.js';
import { FRAMEWORKS, pyTorchJobs } from '../harness/frameworks.js';
import { consistently, eventually } from '../harness/index.js';
import { job, pod, serving } from '../harness/manifests.js';
import { Team } from '../harness/team.js';
import { asking, STUCK } from '../stalls/stalls.fixture.js';
import { answer, provisioningTeam, requestOf } from './provisioning.scenarios.js';
import { key, withSpec } from './tenant.fixture.js';

const { nodes: showNodes } = await fromCli('nodes/nodes.ts');

const HOSTNAME = 'kubernetes.io/hostname';
const IN_RACK = { [key('podset-required-topology')]: 'rack' };

/** A team with Nodes of its own. A Node's name begins with its rack, as in `a1`. */
class RackTeam extends Team {
  override async addFlavor(pool) {
    const name = this.flavor(pool);
    const levels = ['rack', HOSTNAME].map((nodeLabel) => ({ nodeLabel }));
    await this.client.create(Topology, { metadata: { name }, spec: { levels } });
    const spec = {
      topologyName: name,
      nodeLabels: { team: this.namespace },
      tolerations: [{ key: 'racks', operator: 'Exists' }],
    };
    return this.client.create(ResourceFlavor, { metadata: { name }, spec });
  }

  nodeName(node) {
    return `${this.namespace}-${node}`;
  }

  /** `cpus` has those of each Node. The taint keeps other tests' Pods away. */
  async addNodes(cpus) {
    for (const [node, cpu] of Object.entries(cpus)) {
      await this.world.cluster.addNode({
        name: this.nodeName(node),
        labels: { team: this.namespace, rack: node[0] },
        taints: [{ key: 'racks', effect: 'NoSchedule' }],
        capacity: { cpu: String(cpu) },
      });
    }
    return this;
  }

  /** Waits until the job's Pods run pinned to these Nodes, in order of the Pods' names. */
  runsOn(created, ...nodes) {
    return eventually(async () => {
      const pods = await this.podsOf(created);
      expect(
        pods.map(({ spec, status }) => [
          status.phase,
          spec.nodeName,
          spec.nodeSelector?.[HOSTNAME],
        ]),
      ).toEqual(nodes.map((node) => ['Running', this.nodeName(node), this.nodeName(node)]));
      return pods;
    }, 180_000);
  }

  cordon(node) {
    return this.client.patch(
      Node,
      { name: this.nodeName(node) },
      { spec: { unschedulable: true } },
    );
  }
}

const teamOn = async (world, cpus) =>
  (await RackTeam.create(world, { reserved: 100 })).addNodes(cpus);

/** Gives every Pod template of a manifest these annotations. */
function annotated(manifest, annotations = IN_RACK) {
  return JSON.parse(JSON.stringify(manifest), (_, value) => {
    if (!value?.spec?.containers) return value;
    return {
      ...value,
      metadata: {
        ...value.metadata,
        annotations: { ...value.metadata?.annotations, ...annotations },
      },
    };
  });
}

const indexed = (name, pods, annotations = IN_RACK) =>
  annotated(withSpec(job(name, { pods }), { completionMode: 'Indexed' }), annotations);

const SERVED = ['Job', 'PyTorchJob', 'RayCluster', 'RayJob'];

export function topologyScenarios(world) {
  localTest(
    'Pods start in one rack in order of rank, the next job says what is nearest, and headway nodes shows it',
    async () => {
      const team = await teamOn(world, { a1: 2, a2: 2, b1: 2 });
      const first = await team.submit(indexed('first', 3));
      await team.runsOn(first, 'a1', 'a1', 'a2');
      const { metadata } = await team.workloadOf(first);
      const { status } = await world.read({ ...Workload, version: 'v1beta1' }, metadata);
      expect(status.admission.podSetAssignments[0].topologyAssignment).toEqual({
        levels: [HOSTNAME],
        domains: [
          { values: [team.nodeName('a1')], count: 2 },
          { values: [team.nodeName('a2')], count: 1 },
        ],
      });

      const second = await team.submit(indexed('second', 4));
      expect(await team.waits(second, 'TopologyPlacementFailed')).toContain(
        'needs 4 cpu for 4 Pods in one rack; the best, b, has 2 free',
      );
      await team.waits(await team.submit(indexed('third', 5)), 'ExceedsTopology');

      async function shown(output = undefined) {
        let text = '';
        const out = { write: (more) => (text += more) };
        expect(
          await showNodes({ kubeconfig: world.cluster.kubeconfig, output }, { out, err: out }),
        ).toBe(0);
        return text;
      }
      expect(await shown()).toMatch(
        new RegExp(`─ ${team.nodeName('a2')} .* 1/2 .* Job ${team.namespace}/first\n`),
      );
      expect(
        JSON.parse(await shown('json')).items.find(({ name }) => name === team.nodeName('a2')),
      ).toMatchObject({
        domains: [{ level: 'rack', value: 'a' }],
        resources: { cpu: { allocatable: '2', used: '1', free: '1' } },
      });

      await team.script(first, { runFor: '0s' });
      await team.runsOn(second, 'a1', 'a1', 'a2', 'a2');
    },
  );

  virtualTest.concurrent.each(FRAMEWORKS.filter(({ kind }) => SERVED.includes(kind)))(
    'a $kind is pinned to its Node',
    async ({ make }) => {
      const team = await teamOn(world, { a1: '100m', b1: 2 });
      await team.runsOn(await team.submit(annotated(make('train'))), 'b1');
    },
  );

  test.concurrent.each([
    ['a Pod', pod('train')],
    ['a Deployment', serving('Deployment', 'train')],
    ['a StatefulSet', serving('StatefulSet', 'train')],
  ])('%s is pinned to its Node', async (_, manifest) => {
    const team = await teamOn(world, { a1: '100m', b1: 2 });
    await team.runsOn(await team.submit(annotated(manifest)), 'b1');
  });

  virtualTest.concurrent(
    'every Pod starts, though the request is only for slices and the last one is short',
    async () => {
      const team = await teamOn(world, { a1: 1, b1: 2 });
      const annotations = {
        [key('podset-slice-required-topology')]: 'rack',
        [key('podset-slice-size')]: '2',
      };
      await team.runsOn(await team.submit(indexed('train', 3, annotations)), 'b1', 'b1', 'a1');
    },
  );

  virtualTest.concurrent('a job starts once a Pod that no queue knows has ended', async () => {
    const team = await teamOn(world, { a1: 1 });
    const other = await team.submit(
      pod('other', { queue: null, spec: { nodeName: team.nodeName('a1') } }),
    );
    await team.runs(other, team.nodeName('a1'));
    const created = await team.submit(indexed('train', 1));
    expect(await team.waits(created, 'TopologyPlacementFailed')).toContain(
      'held by other Pods (1)',
    );
    await team.script(other, { runFor: '0s' });
    await team.runsOn(created, 'a1');
  });

  matrixTest.concurrent.each([
    ['is replaced in its rack, and the other Pod runs on', { a3: 1 }, ['a3', 'a2']],
    ['moves the job, if its rack has no other', {}, ['b1', 'b2']],
  ])('a Node that is drained %s', async (_, spare, after) => {
    const team = await teamOn(world, { a1: 1, a2: 1 });
    const created = await team.submit(indexed('train', 2));
    const [drained, other] = await team.runsOn(created, 'a1', 'a2');
    await team.addNodes({ b1: 1, b2: 1, ...spare });
    await team.cordon('a1');
    await team.remove(drained);
    const [, second] = await team.runsOn(created, ...after);
    expect(second.metadata.uid === other.metadata.uid).toBe(after.includes('a2'));
  });

  virtualTest.concurrent(
    'a Pod that is pinned to a Node which goes before it is bound makes way for another',
    async () => {
      const team = await teamOn(world, { a1: 1, a2: 1 });
      const manifest = indexed('train', 1);
      manifest.spec.template.spec.schedulerName = 'slow';
      const created = await team.submit(manifest);
      const pinnedTo = (node) =>
        team.podOf(created, ({ spec }) => spec.nodeSelector[HOSTNAME] === team.nodeName(node));
      await pinnedTo('a1');
      await team.cordon('a1');
      await pinnedTo('a2');
    },
  );

  virtualTest.concurrent('a retry after a stall gets another Node', async () => {
    const team = await teamOn(world, { a1: 1, b1: 1 });
    const annotations = asking({ 'stall-action': 'Retry', 'stall-timeout': '10s' });
    const created = await team.submit(
      annotated(pyTorchJobs.make('train', { annotations, ...STUCK })),
    );
    for (const node of ['a1', 'b1'])
      await team.podOf(created, ({ spec }) => spec.nodeName === team.nodeName(node));
  });

  virtualTest.concurrent('an elastic job grows within its rack, and no further', async () => {
    const team = await teamOn(world, { a1: 1, a2: 1, b1: 3 });
    const created = await team.submit(
      annotated(
        withSpec(job('grows', { annotations: { [key('elastic-job')]: 'true' } }), {
          completions: 20,
        }),
      ),
    );
    await team.runsOn(created, 'a1');
    await team.edit(created, { spec: { parallelism: 3 } });
    await team.waits(created, 'WaitingToGrow');
    const nodesNow = async () =>
      (await team.podsOf(created)).flatMap(({ spec }) => spec.nodeName ?? []).sort();
    const isInRack = async () =>
      expect(await nodesNow()).toEqual(['a1', 'a2'].map((node) => team.nodeName(node)));
    await eventually(isInRack);
    await consistently(isInRack, 30_000);
  });

  virtualTest.concurrent(
    'with a ProvisioningRequest, Pods are placed once the new Nodes have joined',
    async () => {
      const team = await provisioningTeam(world, {}, undefined, RackTeam);
      const created = await team.submit(indexed('train', 2));
      await answer(team, await requestOf(team), 'Provisioned');
      await team.waits(created, 'TopologyPending');
      await team.addNodes({ a1: 1, b1: 1, b2: 1 });
      await team.runsOn(created, 'b1', 'b2');
    },
  );

  virtualTest.concurrent(
    'a job that asks for nothing is placed too, though its annotations are null',
    async () => {
      const team = await teamOn(world, { a1: 1 });
      const manifest = pyTorchJobs.make('train');
      manifest.spec.pytorchReplicaSpecs.Master.template.metadata.annotations = null;
      await team.runsOn(await team.submit(manifest), 'a1');
    },
  );
}
