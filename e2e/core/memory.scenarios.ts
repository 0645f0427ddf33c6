import { expect, test } from '@jest/globals';
import { ConfigMap, Event, indexBy, settled, waiting } from '@headway-k8s/core';
import { warningEvents, warningsAbout } from '@headway-k8s/core';
import { answerWith } from '@headway-k8s/testing';
import { eventually, type World } from '../harness/index.js';
import { childrenOf, createChild, withController } from './widgets.js';

/** A namespace has room for five texts. */
const heapBytes = 5 * 1_100_000;
const text = (seed) => String(seed).padEnd(100_000, '.');
const uses = [{ kind: ConfigMap, watch: true, verbs: ['create'] }];
const counted = (objects) => ({
  outcome: settled,
  status: { count: [...objects].filter(({ data }) => data.text.length === 100_000).length },
});

export function memory(world: World) {
  const scenario = (name, controller, body, options = { heapBytes }) =>
    test.concurrent(name, () => withController(world, controller, options, body));
  const fill = async (run, count, owner = 'a') => {
    for (let index = 0; index < count; index++)
      await run.put(`${owner}-${index}`, { text: text(owner + index) }, { owner });
  };
  const counts = (run, name, count) =>
    eventually(async () => expect((await run.read(name)).status).toEqual({ count }));
  const waits = (run, name, wait) =>
    eventually(async () => expect(await run.waitOf(name)).toMatchObject(wait));

  scenario(
    'large objects that the cache has no room for are read live, up to a limit that lifts by itself',
    { uses, decide: (widget, view) => counted(childrenOf(widget, view)) },
    async (run) => {
      await fill(run, 8);
      await run.add('a', { text: text('own') });
      await counts(run, 'a', 8);

      await fill(run, 18, 'b');
      await run.add('b');
      await waits(run, 'b', { reason: 'CacheFull' });
      for (let index = 0; index < 8; index++)
        await world.client.delete(ConfigMap, run.nameOf(`a-${index}`));
      await counts(run, 'b', 18);
    },
  );

  scenario(
    'few large objects are read at once',
    { decide: () => ({ outcome: settled, status: { count: 1 } }) },
    async (run) => {
      const reads = { now: 0, most: 0 };
      let open;
      const opened = new Promise((resolve) => (open = resolve));
      run.faults.inject({ method: 'GET', path: '/widgets/' }, async (pass) => {
        reads.most = Math.max(reads.most, ++reads.now);
        await opened;
        reads.now--;
        return pass();
      });
      const names = [...'abcdefghijklmn'];
      for (const name of names) await run.add(name, { text: text(name) });
      // Its turn comes after that of all the others.
      await run.add('small');
      await counts(run, 'small', 1);
      open();
      for (const name of names) await counts(run, name, 1);
      expect(reads.most).toBe(2);
    },
  );

  const byOwner = indexBy(ConfigMap, ({ metadata }) => [metadata.labels?.owner ?? '']);
  scenario(
    'an index has every object whole, and no more large ones are made while it fills the room',
    {
      uses,
      decide: (widget, view) =>
        widget.spec.makes && childrenOf(widget, view).length === 0
          ? { outcome: settled, writes: [createChild(widget, 'made', { data: { text: text(0) } })] }
          : counted(view.bucket(byOwner, widget.metadata.name)),
    },
    async (run) => {
      await fill(run, 7);
      await run.add('a');
      await counts(run, 'a', 7);

      await run.add('maker', { makes: true });
      await waits(run, 'maker', { reason: 'CacheFull' });
      for (let index = 0; index < 4; index++)
        await world.client.delete(ConfigMap, run.nameOf(`a-${index}`));
      await counts(run, 'maker', 1);
    },
  );

  let heal;
  scenario(
    'a decision goes on while Events cannot be listed, and hears of them once they can',
    {
      uses: [warningEvents],
      decide: (widget, view) => {
        const [warning] = warningsAbout(view, widget).filter(({ reason }) => reason === 'Long');
        return { outcome: waiting('Told', `${warning?.message.length ?? 0} characters`) };
      },
    },
    async (run) => {
      const { metadata } = await run.add('a');
      await world.client.create(Event, {
        metadata: run.nameOf('long'.repeat(1000)),
        involvedObject: { namespace: run.namespace, uid: metadata.uid },
        type: 'Warning',
        reason: 'Long',
        message: text(0),
      });
      await waits(run, 'a', { message: '0 characters' });
      heal();
      await waits(run, 'a', { message: '1024 characters' });
    },
    {
      before(faults) {
        heal = faults.inject({ method: 'GET', path: '/events' }, answerWith(500, 'overloaded'));
      },
    },
  );
}
