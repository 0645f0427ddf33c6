// Faults between an operator and the API server.
import { refusal } from '@headway-k8s/testing/internal';
import { until } from './patience.js';
import { aLeader, aWhile, catchWrite, describe, type Fault, type Scene } from './scene.js';

const BUSY = /^(pods|jobs|jobsets|workloads|rayjobs|rayclusters|services|\w+jobs)$/;

/** The server applies the write, and the operator gets this in place of its reply. */
const loseReply =
  (instead?: ReturnType<typeof refusal>): Fault =>
  async (scene) => {
    const write = await catchWrite(scene);
    const reply = await write.forward();
    const isApplied = reply !== undefined && reply.status < 300;
    write.answer(isApplied ? instead : reply);
    return isApplied ? describe(write) : undefined;
  };

/** Refuses a write, and for a while all else that its operator asks. */
async function refuse(scene: Scene, reply: ReturnType<typeof refusal>) {
  const write = await catchWrite(scene);
  write.answer(reply);
  const lift = scene.proxy.intercept((exchange) => {
    if (exchange.client === write.client) exchange.answer(reply);
    return exchange.client === write.client;
  });
  await aWhile(scene, 3).finally(lift);
  return describe(write);
}

async function someWatches(scene: Scene) {
  const { name } = await aLeader(scene);
  const own = scene.proxy.watches().filter(({ client }) => client === name);
  return own.filter(({ resource }) => BUSY.test(resource) && scene.dice.chance(0.5));
}

const describeWatches = (watches) =>
  watches[0] && `${watches[0].client} ${watches.map(({ resource }) => resource).join()}`;

/** What the watches had yet to deliver is lost with them. */
const endWatches =
  (how: 'drop' | 'expire'): Fault =>
  async (scene) => {
    const watches = await someWatches(scene);
    for (const watch of watches) watch.lag();
    await aWhile(scene, 2);
    const open = watches.filter((watch) => scene.proxy.watches().includes(watch));
    for (const watch of open) watch[how]();
    return describeWatches(open);
  };

export const NETWORK_FAULTS: Record<string, Fault> = {
  'a write whose reply is lost': loseReply(),
  'a write applied, and answered 504': loseReply(refusal(504, 'Timeout')),

  async 'a write that lands after its connection is cut'(scene) {
    const write = await catchWrite(scene);
    write.answer(undefined);
    await aWhile(scene, 2);
    return (await write.forward()) && describe(write);
  },

  async '409'(scene) {
    const write = await catchWrite(scene, ['patch']);
    write.answer(refusal(409, 'Conflict'));
    return describe(write);
  },
  '429': (scene) => refuse(scene, refusal(429, 'TooManyRequests', { 'retry-after': '1' })),
  '5xx': (scene) =>
    refuse(
      scene,
      scene.dice.pick([refusal(500, 'InternalError'), refusal(503, 'ServiceUnavailable')]),
    ),

  async 'a lagging watch'(scene) {
    const watches = await someWatches(scene);
    const releases = watches.map((watch) => watch.lag());
    await aWhile(scene, scene.isLong ? 12 : 5);
    return describeWatches(watches.filter((_, index) => releases[index]() > 0));
  },
  'a dropped watch': endWatches('drop'),
  'an expired watch': endWatches('expire'),
};

export const CONNECTION_FAULTS: Record<string, Fault> = {
  async 'a black-holed connection'(scene) {
    const { name } = await aLeader(scene);
    const connections = scene.proxy.blackHole(name);
    return connections > 0 ? `${name}, ${connections} connections` : undefined;
  },

  async 'an expired token'(scene) {
    const leader = await aLeader(scene);
    let isRejected = false;
    const lift = scene.proxy.intercept((exchange) => {
      // One that is killed meanwhile is turned away before it gets as far as its Lease.
      if (exchange.client !== leader.name || exchange.path.includes('/storm')) return false;
      void exchange.forward().then((reply) => {
        isRejected ||= reply?.status === 401;
        exchange.answer(reply);
      });
      return true;
    });
    await leader.expireToken();
    await until(`${leader.name} is answered 401`, () => isRejected).finally(lift);
    await aWhile(scene, 2);
    await leader.renewToken();
    return leader.name;
  },
};
