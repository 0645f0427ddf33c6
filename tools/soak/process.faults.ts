// Faults that end a process or its term.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './patience.js';
import { aLeader, catchWrite, describe, type Fault } from './scene.js';

const crashAtWrite =
  (isApplied: boolean): Fault =>
  async (scene) => {
    const write = await catchWrite(scene);
    const replica = scene.fleet.named(write.client);
    const reply = isApplied ? await write.forward() : undefined;
    if (isApplied && !(reply && reply.status < 300)) return void write.answer(reply);
    await replica.end('SIGKILL');
    await replica.start();
    return describe(write);
  };

export const PROCESS_FAULTS: Record<string, Fault> = {
  'a crash before a write': crashAtWrite(false),
  'a crash after a write': crashAtWrite(true),

  async 'kill -9'(scene) {
    const leader = await aLeader(scene);
    await leader.end('SIGKILL');
    await leader.start();
    return leader.name;
  },

  async 'a leader change'(scene) {
    const leader = await aLeader(scene);
    const code = await leader.end('SIGTERM');
    await Promise.all([leader.start(), scene.fleet.leaderOf(leader.operator)]);
    if (code !== 0) throw new Error(`${leader.name} met SIGTERM with exit code ${code}`);
    return leader.name;
  },

  /** Operators ask only for consistent lists, so the way to make one stale is to deliver it late. */
  async 'a stale list after a restart'(scene) {
    const { proxy, fleet, dice } = scene;
    const leader = await aLeader(scene);
    const lateMs = dice.between(2000, 4000);
    let lists = dice.between(0, 1);
    let late = 0;
    const lift = proxy.intercept((list) => {
      if (list.verb !== 'list' || !list.client.startsWith(leader.operator)) return false;
      if (lists++ % 2) return false;
      void list.forward().then(async (reply) => {
        await sleep(lateMs);
        late++;
        list.answer(reply);
      });
      return true;
    });
    await leader.end('SIGKILL');
    await Promise.all([leader.start(), fleet.leaderOf(leader.operator)]).finally(lift);
    return late > 0 ? `${leader.operator}, ${late} lists` : undefined;
  },

  async 'a leader frozen past its Lease'(scene) {
    const leader = await aLeader(scene);
    leader.signal('SIGSTOP');
    const heir = await scene.fleet
      .leaderOf(leader.operator, { besides: leader })
      .finally(() => leader.signal('SIGCONT'));
    await until(`only one of ${leader.name} and ${heir.name} leads`, async () => {
      const states = await Promise.all([leader.scrape(), heir.scrape()]);
      return states.some((state) => state?.isLeading === false);
    });
    return leader.name;
  },
};
