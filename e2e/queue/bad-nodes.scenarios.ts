import { expect } from '@jest/globals';
import { Node } from '@headway-k8s/core';
import { localTest } from '../harness/both-clocks.js';
import { CLI_BUNDLE } from '../harness/cli-source.js';
import { eventually } from '../harness/index.js';
import { run } from '../harness/run.js';
import { Pool, restarting } from './bad-nodes.fixture.js';

/** The queue operator's. Other tests' jobs fail too, and must not pass for an outage. */
export const AVOIDING = [
  '--avoid-suspect-nodes',
  '--max-avoided-nodes=50%',
  '--suspect-outage-span=1ms',
];

export function badNodeScenarios(world) {
  function headway(...words) {
    const args = [CLI_BUNDLE, 'nodes', ...words, `--kubeconfig=${world.cluster.kubeconfig}`];
    return run(process.execPath, args);
  }

  localTest(
    'a Node that fails the jobs of three tenants is shown, avoided across a restart, and cleared',
    async () => {
      await world.operator('jobset').restart(['--avoid-failed-nodes=10m']);
      const pool = await Pool.create(world, 2);
      const [bad, good] = pool.nodes;
      const [team] = pool.teams;
      for (const one of pool.teams) await pool.failOn(one, 'train', bad, good);
      await pool.isTainted(bad);
      const node = await world.read(Node, { name: bad });
      await eventually(async () =>
        expect(await world.eventsOf(node)).toContainEqual(
          expect.objectContaining({ type: 'Warning', reason: 'NodeSuspect' }),
        ),
      );

      await world.operator('queue').restart();
      await pool.runsOn(team, await team.submit(restarting('next')), good);
      const labels = { name: bad, avoided: 'true' };
      expect(await world.operator('queue').metric('headway_suspect_node', labels)).toBe(1);
      const { items } = JSON.parse(await headway('-o', 'json'));
      expect(items.filter(({ suspect }) => suspect).map(({ name }) => name)).toEqual([bad]);
      expect(items).toContainEqual(expect.objectContaining({ name: 'reserved', suspect: false }));
      expect(await headway()).toContain(
        `JobSet ${team.namespace}/train failed here (Error, exit code 1). It then did well on ${good}.`,
      );

      expect(await headway('clear', bad)).toBe(`node/${bad} cleared\n`);
      await pool.isTainted(bad, false);
      await pool.runsOn(team, await team.submit(restarting('last')), bad);
    },
    300_000,
  );
}
