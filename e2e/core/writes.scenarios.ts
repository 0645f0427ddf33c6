import { expect, test } from '@jest/globals';
import {
  applyStatus,
  ConfigMap,
  create,
  hasLabel,
  Namespace,
  patch,
  Pod,
  progressing,
  remove,
  settled,
  waiting,
} from '@headway-k8s/core';
import { systemClock } from '@headway-k8s/core/internal';
import { answerWith, loseReply } from '@headway-k8s/testing';
import { consistently, eventually, imposeQuota, type World } from '../harness/index.js';
import { childrenOf, createChild, Widget, withController } from './widgets.js';

const ownsConfigMaps = [{ kind: ConfigMap, watch: hasLabel('owner') }];
const POSTS = { method: 'POST', path: '/configmaps' };

/** Wants `spec.count` children. With generated names, one that it failed to see would be made twice. */
const parent = {
  uses: ownsConfigMaps,
  decide(w, view) {
    const children = childrenOf(w, view);
    const names = new Set(children.map(({ metadata }) => metadata.name));
    function* missing() {
      for (let index = w.spec.generate ? children.length : 0; index < w.spec.count; index++) {
        const write = createChild(w, w.spec.generate ? undefined : `${w.metadata.name}-${index}`);
        if (w.spec.generate) write.manifest.metadata.generateName = 'child-';
        if (!names.has(write.manifest.metadata.name)) yield write;
      }
    }
    const outcome = children.length < w.spec.count ? progressing : settled;
    return {
      outcome,
      status: { phase: w.spec.phase ?? outcome.state },
      writes: w.spec.phase === 'stopped' ? [] : missing(),
    };
  },
};

export function writes(world: World) {
  const scenario = (name, controller, body, options = {}) =>
    test.concurrent(name, () => withController(world, controller, options, body));
  const reaches = (run, name, text) =>
    eventually(async () => expect(await run.phaseOf(name)).toBe(text));
  const waitsWith = (run, name, reason, words) =>
    eventually(async () =>
      expect(await run.waitOf(name)).toMatchObject({
        reason,
        message: expect.stringContaining(words),
      }),
    );
  const synced = (run) =>
    eventually(() =>
      expect(
        run.faults.requests({ path: '/configmaps?' }).some(({ path }) => path.includes('watch')),
      ).toBe(true),
    );

  scenario('a decision sees its own writes while the watch lags', parent, async (run) => {
    await synced(run);
    const release = run.faults.lagWatch('/configmaps');
    await run.add('a', { count: 5, generate: true });
    await reaches(run, 'a', 'settled');
    release();
    await consistently(async () => expect(await run.children()).toHaveLength(5), 1000);
    expect(run.faults.requests(POSTS)).toHaveLength(5);
  });

  scenario('a write whose reply is lost is looked for, not repeated', parent, async (run) => {
    await synced(run);
    const release = run.faults.lagWatch('/configmaps');
    run.faults.inject(POSTS, loseReply, 1);
    await run.add('a', { count: 1, generate: true });
    await reaches(run, 'a', 'settled');
    release();
    expect([(await run.children()).length, run.faults.requests(POSTS).length]).toEqual([1, 1]);
  });

  scenario(
    'a step taken because something is missing is confirmed against the server first',
    {
      uses: ownsConfigMaps,
      decide: (w, view) => ({
        outcome: settled,
        confirm: childrenOf(w, view).length === 0,
        status: { phase: w.status?.phase ?? (childrenOf(w, view).length ? 'found' : 'lost') },
      }),
    },
    async (run) => {
      await synced(run);
      const release = run.faults.lagWatch('/configmaps');
      await run.put('child', {}, { owner: 'has' });
      await Promise.all([run.add('has'), run.add('lacks')]);
      await Promise.all([reaches(run, 'has', 'found'), reaches(run, 'lacks', 'lost')]);
      release();
    },
  );

  scenario(
    'a conflict is decided again from the newer object, and unknown fields survive',
    {
      decide: (w) => ({
        outcome: settled,
        writes: [patch(Widget, w, (draft) => void (draft.spec.items[0].double = w.spec.n * 2))],
      }),
    },
    async (run) => {
      await eventually(() => expect(run.faults.requests({ path: 'watch=true' })).toHaveLength(1));
      let release;
      const editFirst = async (pass) => {
        release = run.faults.lagWatch('/widgets');
        await run.edit('a', { n: 10, items: [{ future: { deep: [1] } }, { other: 'edited' }] });
        return pass();
      };
      run.faults.inject({ method: 'PATCH', path: '/widgets/a' }, editFirst, 1);
      await run.add('a', { n: 1, items: [{ future: { deep: [1] } }, { other: true }] });
      await eventually(async () =>
        expect((await run.read('a')).spec).toEqual({
          n: 10,
          items: [{ future: { deep: [1] }, double: 20 }, { other: 'edited' }],
        }),
      );
      release();
      expect(
        run.faults.requests({ method: 'PATCH', path: '/widgets/a', body: '"double":2}' }),
      ).toHaveLength(1);
    },
  );

  for (const [name, method, write] of [
    ['an applied status', 'PATCH', (w) => applyStatus(Widget, w, 'manager', { count: 1 })],
    ['a delete that needs no change', 'DELETE', (w) => remove(Widget, w, { ifUnchanged: true })],
  ]) {
    scenario(
      `${name} is called off by an edit that gets there first`,
      {
        decide: (w) =>
          w.spec.calledOff
            ? { outcome: settled, status: { phase: 'spared' } }
            : { outcome: progressing, writes: [write(w)] },
      },
      async (run) => {
        const editFirst = (pass) => run.edit('a', { calledOff: true }).then(pass);
        run.faults.inject({ method, path: '/widgets/a' }, editFirst, 1);
        await run.add('a');
        await reaches(run, 'a', 'spared');
        expect((await run.read('a')).status).toEqual({ phase: 'spared' });
      },
    );
  }

  test.concurrent('a leader that was frozen past its Lease sends nothing that it had planned, and goes on with no new list if nobody else has led', () => {
    let frozenMs = 0;
    let freeze;
    // Time passes and no timer fires, as in a process that is stopped in the middle of a decision.
    const clock = { ...systemClock, monotonic: () => systemClock.monotonic() + frozenMs };
    const decide = (w, view) => (freeze(), parent.decide(w, view));
    const options = { clock, flags: ['--leader-elect=true'] };
    return withController(world, { ...parent, decide }, options, async (run) => {
      let heal;
      freeze = () => {
        frozenMs = 60_000;
        heal ??= run.faults.inject({ path: '/leases' }, answerWith(503, 'unavailable'));
      };
      await synced(run);
      await run.add('a', { count: 1 });
      await eventually(() =>
        expect(run.logs).toContainEqual({
          message: 'the Lease was not renewed in time; pausing',
        }),
      );
      expect(run.faults.requests(POSTS)).toHaveLength(0);
      expect(run.faults.requests({ method: 'PATCH', path: '/widgets' })).toHaveLength(0);
      heal();
      await reaches(run, 'a', 'settled');
      expect(run.faults.requests({ method: 'GET', path: '/widgets?limit' })).toHaveLength(1);
    });
  });

  scenario(
    'a delete spares a new object under the old name',
    {
      uses: ownsConfigMaps,
      decide: (w, view) => ({
        outcome: settled,
        writes: childrenOf(w, view)
          .filter(({ data }) => data.old)
          .map((old) => remove(ConfigMap, old)),
      }),
    },
    async (run) => {
      let replaced = false;
      const replaceFirst = async (pass) => {
        await world.client.delete(ConfigMap, run.nameOf('child'));
        await run.put('child', { fresh: 'yes' }, { owner: 'a' });
        return pass().finally(() => (replaced = true));
      };
      run.faults.inject({ method: 'DELETE', path: '/configmaps/child' }, replaceFirst, 1);
      await run.put('child', { old: 'yes' }, { owner: 'a' });
      await run.add('a');
      await eventually(() => expect(replaced).toBe(true));
      await consistently(
        async () =>
          expect((await run.children()).map(({ data }) => data)).toEqual([{ fresh: 'yes' }]),
        500,
      );
    },
  );

  scenario(
    'writes to one object go in order in one pass, and a settled object costs no request',
    {
      decide: (w) => ({
        outcome: settled,
        status: { phase: 'done' },
        announce: [
          { type: 'Normal', reason: 'Done', message: 'done' },
          { counter: 'test_done_total', help: 'Done.', labels: {} },
        ],
        writes: [
          patch(Widget, w, (draft) => void (draft.spec.seen = true)),
          ...(w.status?.count ? [] : [applyStatus(Widget, w, 'their-manager', { count: 1 })]),
        ],
      }),
    },
    async (run) => {
      await run.add('a');
      await eventually(async () =>
        expect(await run.read('a')).toMatchObject({
          spec: { seen: true },
          status: { phase: 'done', count: 1 },
        }),
      );
      await eventually(async () =>
        expect(await world.eventsOf(await run.read('a'))).toMatchObject([
          { reason: 'Done', count: 1, reportingComponent: 'test' },
        ]),
      );
      await run.edit('a', { unrelated: true });
      await consistently(
        () => expect(run.faults.requests({ method: 'PATCH', path: '/widgets' })).toHaveLength(3),
        1000,
      );
      expect((await run.read('a')).metadata.managedFields).toContainEqual(
        expect.objectContaining({ manager: 'their-manager', operation: 'Apply' }),
      );
      expect(await run.metric('test_done_total')).toMatchObject([{ value: 1 }]);
    },
  );

  scenario(
    'a status that only counts is written once a second, and the last count arrives',
    { counters: ['count'], decide: (w) => ({ outcome: settled, status: { count: w.spec.n } }) },
    async (run) => {
      const startedAt = Date.now();
      await run.add('a', { n: 0 });
      for (let n = 1; n <= 30; n++) await run.edit('a', { n });
      await eventually(async () => expect((await run.read('a')).status.count).toBe(30));
      const stored = (await run.metric('headway_api_requests_total')).find(
        ({ labels }) => labels.method === 'PATCH' && labels.code === 200,
      );
      expect(stored.value).toBeLessThanOrEqual(Math.ceil((Date.now() - startedAt) / 1000) + 1);
    },
  );

  scenario(
    "a quota's refusal costs one request a try, shows in the server's words, and blocks nothing else",
    parent,
    async (run) => {
      const lift = await imposeQuota(world.client, run.namespace, { configmaps: '0' });
      await run.add('a', { count: 40 });
      await waitsWith(run, 'a', 'WriteRefused', 'exceeded quota');
      for (let edit = 0; edit < 20; edit++) await run.edit('a', { phase: `edit ${edit}` });
      await reaches(run, 'a', 'edit 19');
      expect(run.faults.requests(POSTS).length).toBeLessThan(12);
      expect(run.faults.requests({ ...POSTS, body: '"a-1"' })).toEqual([]);

      await lift();
      await eventually(async () => expect(await run.children()).toHaveLength(40), 90_000);
      await eventually(async () => expect(await run.waitOf('a')).toBeUndefined());
    },
  );

  scenario(
    'the refusal of a generated name is one wait, however often it is tried',
    {
      ...parent,
      decide: (widget) => ({
        outcome: progressing,
        writes: [
          createChild(widget, '', {
            metadata: { namespace: widget.metadata.namespace, generateName: 'child-' },
          }),
        ],
      }),
    },
    async (run) => {
      await imposeQuota(world.client, run.namespace, { configmaps: '0' });
      await run.add('a');
      await waitsWith(run, 'a', 'WriteRefused', 'exceeded quota');
      await eventually(() => expect(run.faults.requests(POSTS).length).toBeGreaterThan(4));
      expect(run.logs.filter(({ message }) => message.startsWith('cannot create'))).toHaveLength(1);
    },
  );

  scenario(
    'an endless plan is sent in bounded passes, so the job can still be stopped',
    parent,
    async (run) => {
      await run.add('a', { count: 2_000_000_000 });
      await eventually(() => expect(run.faults.requests(POSTS).length).toBeGreaterThan(0));
      await run.edit('a', { phase: 'stopped' });
      await reaches(run, 'a', 'stopped');
      expect(run.faults.requests(POSTS).length % 250).toBe(0);
    },
  );

  scenario(
    "a child's name held by a stranger is a wait that ends when the stranger goes",
    parent,
    async (run) => {
      const stranger = await run.put('a-0', { theirs: 'yes' });
      await run.add('a', { count: 3 });
      await waitsWith(run, 'a', 'NameTaken', 'a-0 already exists and has no owner');
      await eventually(async () => expect(await run.children()).toHaveLength(2));
      expect(run.faults.requests({ ...POSTS, body: '"a-0"' })).toHaveLength(1);
      expect(await world.read(ConfigMap, run.nameOf('a-0'))).toEqual(stranger);
      await world.client.delete(ConfigMap, run.nameOf('a-0'));
      await reaches(run, 'a', 'settled');
    },
  );

  scenario('throttling and server errors are outlasted', parent, async (run) => {
    run.faults.inject(POSTS, answerWith(429, 'slow down', { 'retry-after': ['1'] }), 2);
    const heal = run.faults.inject(POSTS, answerWith(500, 'failed calling webhook "theirs"'));
    await run.add('a', { count: 1 });
    await waitsWith(run, 'a', 'WriteRefused', 'failed calling webhook "theirs"');
    heal();
    await reaches(run, 'a', 'settled');
  });

  scenario(
    'a decision can read a refusal, and holding the write back because of it does not spin',
    {
      uses: ownsConfigMaps,
      decide(w, view) {
        const refusal = view.refusal(ConfigMap, {
          namespace: w.metadata.namespace,
          name: 'Bad_Name',
        });
        return refusal
          ? {
              outcome: waiting('Invalid', 'bad child'),
              status: { phase: `${refusal.code} ${refusal.causes[0].field}` },
            }
          : { outcome: progressing, writes: [createChild(w, 'Bad_Name')] };
      },
    },
    async (run) => {
      await run.add('a');
      await reaches(run, 'a', '422 metadata.name');
      await consistently(() => expect(run.faults.requests(POSTS).length).toBeLessThan(12), 3000);
    },
  );

  scenario(
    'of two refusals, the wait is the one that stalls a job, wherever it is in the plan',
    {
      uses: ownsConfigMaps,
      decide: (w) => ({
        outcome: progressing,
        writes: [
          patch(Widget, w, (draft) => void (draft.metadata.labels = { 'bad label': '' })),
          { ...createChild(w, 'Bad_Name'), refusedAs: 'FailedCreate' },
        ],
      }),
    },
    async (run) => {
      await run.add('a');
      await waitsWith(run, 'a', 'FailedCreate', 'Bad_Name');
    },
  );

  for (const [name, status, words] of [
    ['refuses', { count: 5000 }, 'less than or equal to 1000'],
    ['prunes', { unknown: 1 }, 'did not store it'],
  ]) {
    scenario(
      `a status that the server ${name} is a wait, does not spin, and holds up no other write`,
      {
        decide: (w) => ({
          outcome: settled,
          status: w.status ? status : { phase: 'new' },
          writes: w.status ? [patch(Widget, w, (draft) => void (draft.spec.seen = true))] : [],
        }),
      },
      async (run) => {
        await run.add('a');
        await waitsWith(run, 'a', 'WriteRefused', words);
        expect((await run.read('a')).spec.seen).toBe(true);
        await consistently(
          () => expect(run.faults.requests({ path: '/a/status' }).length).toBeLessThan(14),
          1500,
        );
      },
    );
  }

  scenario(
    'in a terminating namespace, creates stop and finalizers still come off',
    {
      uses: ownsConfigMaps,
      decide: (w) => ({
        outcome: progressing,
        writes: w.metadata.deletionTimestamp
          ? [
              createChild(w, 'cleanup'),
              ...(w.spec.release
                ? [patch(Widget, w, (draft) => void (draft.metadata.finalizers = []))]
                : []),
            ]
          : [],
      }),
    },
    async (run) => {
      await run.add('a', {}, { finalizers: ['test.headway.dev/hold'] });
      await world.client.delete(Namespace, { name: run.namespace });
      await waitsWith(run, 'a', 'NamespaceTerminating', 'being terminated');
      await run.edit('a', { release: true });
      await eventually(async () =>
        expect(await world.client.get(Widget, run.nameOf('a'))).toBeUndefined(),
      );
    },
  );

  scenario(
    "the server's warning about a misspelt field becomes an Event on the job",
    {
      uses: [{ kind: Pod, watch: true }],
      decide({ metadata: { name, namespace } }, view) {
        const pod = {
          metadata: { name, namespace },
          spec: { containers: [{ name: 'c', image: 'i', comand: ['x'] }] },
        };
        return { outcome: settled, writes: view.get(Pod, pod.metadata) ? [] : [create(Pod, pod)] };
      },
    },
    async (run) => {
      const widget = await run.add('a');
      await eventually(async () =>
        expect(await world.eventsOf(widget)).toMatchObject([
          { type: 'Warning', message: 'unknown field "spec.containers[0].comand"' },
        ]),
      );
    },
  );
}
