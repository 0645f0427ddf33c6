import { eventually } from '@headway-k8s/testing';
import { isWrite } from '../arena/audit-log.js';
import { playOf } from '../jobs/index.js';
import { inParallel, named } from '../jobs/play.js';
import { scaled, type Scenario } from './scenario.js';

/** The usual drain, split between two namespaces that each have an instance of the operator. */
export const shared: Scenario = {
  operators: ['jobset', 'training', 'ray'],
  isOursAlone: true,
  async run(arena, operator, scale) {
    const play = await playOf(arena, operator);
    const namespaces = [play.namespace, await arena.world.namespace()];
    for (const namespace of namespaces) {
      await arena.enter(operator, [`--namespace=${namespace}`]);
      await eventually(() => play.submit(`first-${namespace}`, { namespace }));
      await play.milestones.of(`first-${namespace}`, 'finished');
    }
    await arena.quiet();

    const jobs = named('job', scaled(play.usualCount, scale));
    const startedAt = performance.now();
    await inParallel([...jobs.entries()], ([index, job]) =>
      play.submit(job, { namespace: namespaces[index % 2] }),
    );
    const seconds = ((await play.milestones.lastOf(jobs, 'finished')) - startedAt) / 1000;
    const writes = (await arena.quiet()).filter(isWrite);
    // An instance's ServiceAccount is named for its namespace.
    const byFirst = writes.filter(({ user }) => user.endsWith(namespaces[0]));
    const strays = writes.filter(({ user, namespace }) => !user.endsWith(namespace));
    return {
      figures: {
        'jobs a second': jobs.length / seconds,
        "first instance's share of writes, %": (100 * byFirst.length) / writes.length,
        "writes outside an instance's namespace": strays.length,
      },
    };
  },
};
