import { expect, test } from '@jest/globals';
import { ConfigMap, hasLabel, settled, waiting } from '@headway-k8s/core';
import { answerWith } from '@headway-k8s/testing';
import { consistently, eventually, type World } from '../harness/index.js';
import { childrenOf, createChild, runController, Widget, withController } from './widgets.js';

const KEY = 'waiting.headway.dev/test';
const waiter = {
  decide: ({ spec: { reason, message = 'for something', quiet } }) => ({
    outcome: reason ? waiting(reason, message, { quiet }) : settled,
  }),
};

export function waits(world: World) {
  const scenario = (name, controller, body, options = {}) =>
    test.concurrent(name, () => withController(world, controller, options, body));
  const shown = (run, name, wait) =>
    eventually(async () => {
      const published = await run.waitOf(name);
      expect(published).toMatchObject(wait);
      return published;
    });

  scenario(
    'a wait shows after ten seconds, with one Event and a metric, and goes when it ends',
    waiter,
    async (run) => {
      const createdAt = Date.now();
      const widget = await run.add('a', { reason: 'Stuck' });
      await Promise.all([
        run.add('brief', { reason: 'Stuck' }),
        run.add('in-line', { reason: 'Queued', quiet: true }),
      ]);
      await run.edit('brief', { reason: null });
      const { since } = await shown(run, 'a', {
        reason: 'Stuck',
        message: 'for something',
        uid: widget.metadata.uid,
      });
      expect(Date.now() - createdAt).toBeGreaterThanOrEqual(10_000);
      const counted = (reason) => ({ labels: { kind: 'Widget', reason }, value: 1 });
      expect(new Set(await run.metric('headway_waiting_objects'))).toEqual(
        new Set([counted('Stuck'), counted('Queued')]),
      );

      await run.edit('a', { message: 'reworded' });
      await shown(run, 'a', { message: 'reworded', since });
      await run.edit('a', { reason: null });
      await eventually(async () =>
        expect((await run.read('a')).metadata.annotations).toBeUndefined(),
      );
      expect(await world.eventsOf(widget)).toMatchObject([
        { type: 'Warning', reason: 'Stuck', count: 1 },
      ]);
      expect(await run.metric('headway_waiting_objects')).toEqual([counted('Queued')]);
      expect(
        run.faults
          .requests({ method: 'PATCH', path: '/widgets/' })
          .filter(({ path }) => !path.endsWith('/a')),
      ).toEqual([]);
    },
    { flags: ['--wait-report-delay=10s'] },
  );

  scenario(
    'a wait whose reason keeps changing still shows',
    {
      decide: (_w, view) => (
        view.reached(view.now() + 50),
        { outcome: waiting(Math.floor(view.now() / 100) % 2 ? 'Pull' : 'BackOff', 'flaps') }
      ),
    },
    async (run) => {
      await run.add('a');
      await shown(run, 'a', { message: 'flaps' });
    },
  );

  test.concurrent('a wait keeps its start across a restart, with no write and no second Event', async () => {
    const first = await runController(world, waiter);
    const widget = await first.add('a', { reason: 'Stuck' });
    const wait = await shown(first, 'a', { reason: 'Stuck' });
    await first.stop();
    await withController(world, waiter, { namespace: first.namespace }, async (run) => {
      await eventually(async () =>
        expect(await run.metric('headway_waiting_objects')).toHaveLength(1),
      );
      await consistently(
        () =>
          expect(
            ['POST', 'PATCH'].flatMap((method) => run.faults.requests({ method, path: '' })),
          ).toEqual([]),
        1500,
      );
      expect([await run.waitOf('a'), (await world.eventsOf(widget)).length]).toEqual([wait, 1]);
    });
  });

  scenario('a wait copied from another object is removed', waiter, async (run) => {
    const copy = JSON.stringify({
      reason: 'Stuck',
      message: 'm',
      since: '2020-01-01T00:00:00Z',
      uid: 'another',
    });
    await run.add('a', {}, { annotations: { [KEY]: copy, mine: 'kept' } });
    await eventually(async () =>
      expect((await run.read('a')).metadata.annotations).toEqual({ mine: 'kept' }),
    );
  });

  scenario(
    'a child does not inherit a wait',
    {
      uses: [{ kind: ConfigMap, watch: hasLabel('owner') }],
      decide(w, view) {
        const write = createChild(w, 'child');
        write.manifest.metadata.annotations = w.metadata.annotations;
        return {
          outcome: waiting('Stuck', 'm'),
          writes: w.metadata.annotations[KEY] && childrenOf(w, view).length === 0 ? [write] : [],
        };
      },
    },
    async (run) => {
      await run.add('a', {}, { annotations: { mine: 'kept' } });
      await eventually(async () =>
        expect((await run.children()).map(({ metadata }) => metadata.annotations)).toEqual([
          { mine: 'kept' },
        ]),
      );
    },
  );

  scenario('when the annotation is refused, the Event carries the wait', waiter, async (run) => {
    const allow = run.faults.inject(
      { method: 'PATCH', path: '/widgets/a' },
      answerWith(403, 'denied by policy'),
    );
    const widget = await run.add('a', { reason: 'Stuck' });
    await eventually(async () =>
      expect(await world.eventsOf(widget)).toMatchObject([
        { reason: 'Stuck', message: 'for something' },
      ]),
    );
    allow();
    await shown(run, 'a', { reason: 'Stuck' });
    expect(await world.eventsOf(widget)).toHaveLength(1);
  });

  scenario(
    'a decision that throws, or edits the cache, is a wait on its job alone, until the spec is mended',
    {
      decide(w) {
        if (w.spec.edits) w.spec.edits = false;
        return { outcome: settled, status: { phase: w.spec.name.toUpperCase() } };
      },
    },
    async (run) => {
      await Promise.all([
        run.add('throws'),
        run.add('edits', { name: 'x', edits: true }),
        run.add('fine', { name: 'ok' }),
      ]);
      await shown(run, 'throws', {
        reason: 'OperatorError',
        message: expect.stringContaining('toUpperCase'),
      });
      await shown(run, 'edits', {
        reason: 'OperatorError',
        message: expect.stringContaining('read only'),
      });
      await eventually(async () => expect(await run.phaseOf('fine')).toBe('OK'));
      expect(run.passesOf('throws')).toBeLessThan(15);
      await run.edit('throws', { name: 'mended' });
      await eventually(async () =>
        expect([await run.phaseOf('throws'), await run.waitOf('throws')]).toEqual([
          'MENDED',
          undefined,
        ]),
      );
    },
  );

  scenario(
    "a new object under an old name does not inherit its predecessor's wait",
    waiter,
    async (run) => {
      await run.add('a', { reason: 'Stuck' });
      await shown(run, 'a', { reason: 'Stuck' });
      const release = run.faults.lagWatch('/widgets');
      await world.client.delete(Widget, run.nameOf('a'));
      const reborn = await run.add('a', { reason: 'Stuck' });
      release();
      await shown(run, 'a', { uid: reborn.metadata.uid });
      await eventually(async () => expect(await world.eventsOf(reborn)).toHaveLength(1));
    },
  );
}
