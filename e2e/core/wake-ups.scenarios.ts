import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import {
  act,
  ConfigMap,
  CustomResourceDefinition,
  deleteAfterTtl,
  indexBy,
  progressing,
  Secret,
  settled,
  timestamp,
  waiting,
} from '@headway-k8s/core';
import { systemClock } from '@headway-k8s/core/internal';
import { answerWith } from '@headway-k8s/testing';
import { consistently, eventually, type World } from '../harness/index.js';
import { crdFor, runController, testKind, Widget, withController } from './widgets.js';

const phase = (text) => ({ outcome: settled, status: { phase: String(text) } });
const beside = ({ metadata }, name) => ({ namespace: metadata.namespace, name });
const watchesConfigMaps = [{ kind: ConfigMap, watch: true }];

export function wakeUps(world: World) {
  const scenario = (name, controller, body, options = {}) =>
    test.concurrent(name, () => withController(world, controller, options, body));
  const reaches = (run, name, text) =>
    eventually(async () => expect(await run.phaseOf(name)).toBe(text));

  scenario(
    'a get wakes its reader on create, change and delete, and wakes nobody else',
    {
      uses: watchesConfigMaps,
      decide: (w, view) => phase(view.get(ConfigMap, beside(w, w.metadata.name))?.data.v ?? 'none'),
    },
    async (run) => {
      await Promise.all([run.add('a'), run.add('other')]);
      await Promise.all([reaches(run, 'a', 'none'), reaches(run, 'other', 'none')]);
      await eventually(() => expect(run.passesOf('other')).toBeGreaterThan(1));
      const before = run.passesOf('other');
      for (const v of ['1', '2']) {
        await run.put('a', { v });
        await reaches(run, 'a', v);
      }
      await world.client.delete(ConfigMap, run.nameOf('a'));
      await reaches(run, 'a', 'none');
      expect(run.passesOf('other')).toBe(before);
    },
  );

  const totals = {
    kind: ConfigMap,
    keys: ({ metadata }) => (metadata.labels?.team ? [metadata.labels.team] : []),
    empty: () => ({ sum: 0 }),
    add: (total, { data }) => (total.sum += Number(data.n)),
    remove: (total, { data }) => (total.sum -= Number(data.n)),
  };
  scenario(
    'a list and an index follow objects into and out of them',
    {
      uses: watchesConfigMaps,
      decide: (w, view) =>
        phase(
          w.spec.byIndex
            ? view.bucket(totals, 'red').sum
            : view.list(ConfigMap, { namespace: w.metadata.namespace, labels: { team: 'red' } })
                .length,
        ),
    },
    async (run) => {
      const shows = (count, sum) =>
        Promise.all([reaches(run, 'list', count), reaches(run, 'index', sum)]);
      await Promise.all([run.add('list'), run.add('index', { byIndex: true })]);
      await shows('0', '0');
      await run.put('x', { n: '5' }, { team: 'red' });
      await run.put('y', { n: '7' }, { team: 'red' });
      await shows('2', '12');
      await run.put('x', { n: '5' }, { team: 'blue' });
      await shows('1', '7');
    },
  );

  const touchy = indexBy(ConfigMap, ({ data }) => [JSON.parse(data?.json ?? '"all"')]);
  scenario(
    'an index that throws shows on its readers, and recovers',
    { uses: watchesConfigMaps, decide: (_w, view) => phase(view.bucket(touchy, 'x').size) },
    async (run) => {
      await run.add('a');
      await reaches(run, 'a', '0');
      await run.put('bad', { json: '{' });
      await eventually(async () =>
        expect(await run.waitOf('a')).toMatchObject({ reason: 'OperatorError' }),
      );
      await run.put('bad', { json: '"x"' });
      await reaches(run, 'a', '1');
    },
  );

  scenario(
    'a reader of a spec sleeps through changes of status and metadata',
    {
      decide: (w, view) =>
        w.metadata.name === 'reader'
          ? phase(view.spec(Widget, beside(w, 'read'))?.v)
          : { outcome: settled },
    },
    async (run) => {
      await run.add('read', { v: 1 });
      await run.add('reader');
      await reaches(run, 'reader', '1');
      await eventually(() => expect(run.passesOf('reader')).toBeGreaterThan(1));
      const reader = run.passesOf('reader');
      const read = run.passesOf('read');
      await world.client.patch(
        Widget,
        run.nameOf('read'),
        { status: { count: 1 } },
        { subresource: 'status' },
      );
      await eventually(() => expect(run.passesOf('read')).toBeGreaterThan(read));
      expect(run.passesOf('reader')).toBe(reader);
      await run.edit('read', { v: 2 });
      await reaches(run, 'reader', '2');
    },
  );

  scenario(
    'what is not cached is fetched, and polled only while it blocks',
    {
      uses: [{ kind: Secret }],
      decide: (w, view) =>
        view.get(Secret, beside(w, 'key'))
          ? phase('found')
          : { outcome: waiting('SecretMissing', 'no key') },
    },
    async (run) => {
      await run.add('a');
      await eventually(async () =>
        expect(await run.waitOf('a')).toMatchObject({ reason: 'SecretMissing' }),
      );
      await world.client.create(Secret, { metadata: run.nameOf('key') });
      await reaches(run, 'a', 'found');
      await eventually(async () => expect(await run.waitOf('a')).toBeUndefined());
      const reads = () => run.faults.requests({ path: '/secrets' }).length;
      await eventually(async () => {
        const before = reads();
        await consistently(() => expect(reads()).toBe(before), 4000);
      }, 5000);
      expect(run.faults.requests({ path: '/secrets?' })).toEqual([]);
    },
  );

  test.concurrent('a TTL fires on a silent cluster, never early, though the operator restarted', async () => {
    const decided = [];
    const decide = (w, view) => {
      const writes = deleteAfterTtl(view, Widget, w, w.spec);
      if (writes.length > 0) decided.push(view.now());
      return { outcome: settled, writes };
    };
    const first = await runController(world, { decide });
    const finishedAt = timestamp(Date.now());
    await first.add('a', { finishedAt, seconds: 8 });
    await first.add('distant', { finishedAt, seconds: 2 ** 31 - 1 });
    await eventually(() => expect(first.passesOf('a')).toBeGreaterThan(0));
    await first.stop();
    await withController(world, { decide }, { namespace: first.namespace }, async (run) => {
      await eventually(async () =>
        expect(await world.client.get(Widget, run.nameOf('a'))).toBeUndefined(),
      );
      expect(decided[0]).toBeGreaterThanOrEqual(Date.parse(finishedAt) + 8000);
      expect(run.passesOf('distant')).toBeLessThanOrEqual(2);
    });
  });

  const Gadget = testKind('Gadget');
  scenario(
    'a kind that is absent, comes in the wrong version, comes, goes and comes back',
    {
      uses: [{ kind: Gadget, watch: true }],
      decide: (w, view) =>
        phase(
          w.spec.asks
            ? (view.notInstalled(Gadget)?.reason ?? 'installed')
            : view.list(Gadget).length,
        ),
    },
    async (run) => {
      const crd = crdFor(Gadget);
      const isAbsent = async (reason, words) => {
        await reaches(run, 'asks', reason);
        await eventually(async () =>
          expect(await run.waitOf('needs')).toMatchObject({
            reason,
            message: expect.stringContaining(words),
          }),
        );
      };
      const isPresent = async (name) => {
        await reaches(run, 'asks', 'installed');
        await reaches(run, 'needs', '0');
        await world.client.create(Gadget, { metadata: run.nameOf(name) });
        await reaches(run, 'needs', '1');
        await eventually(async () => expect(await run.waitOf('needs')).toBeUndefined());
      };
      const uninstall = async () => {
        await world.client.delete(CustomResourceDefinition, crd.metadata);
        await isAbsent('CRDNotInstalled', 'gadgets.test.headway.dev is not installed');
      };
      await Promise.all([run.add('asks', { asks: true }), run.add('needs')]);
      await isAbsent('CRDNotInstalled', 'gadgets.test.headway.dev');
      expect(await run.phaseOf('needs')).toBeUndefined();

      await world.client.create(CustomResourceDefinition, crdFor(Gadget, 'v2'));
      await isAbsent('VersionNotServed', 'does not serve v1; it serves v2');
      await uninstall();
      await world.client.create(CustomResourceDefinition, crd);
      await isPresent('first');
      await uninstall();
      await world.client.create(CustomResourceDefinition, crd);
      await isPresent('second');
    },
  );

  const lifts = {};
  const counter = {
    uses: watchesConfigMaps,
    decide: (w, view) =>
      phase(w.spec.reads ? view.list(ConfigMap, { labels: { a: 'b' } }).length : 'served'),
  };
  for (const [reason, fault] of [
    ['Forbidden', answerWith(403, 'no access')],
    ['CacheNotSynced', (pass) => new Promise((resolve) => (lifts.late = () => resolve(pass())))],
  ]) {
    scenario(
      `a kind that cannot be listed is not empty: ${reason} names it, and other jobs go on`,
      counter,
      async (run) => {
        await Promise.all([run.add('reader', { reads: true }), run.add('other')]);
        await reaches(run, 'other', 'served');
        await eventually(async () =>
          expect(await run.waitOf('reader')).toMatchObject({
            reason,
            message: expect.stringContaining('configmaps'),
          }),
        );
        expect(await run.phaseOf('reader')).toBeUndefined();
        lifts[reason]();
        if (reason === 'CacheNotSynced') lifts.late();
        await reaches(run, 'reader', '0');
      },
      { before: (faults) => (lifts[reason] = faults.inject({ path: '/configmaps?' }, fault)) },
    );
  }

  test.concurrent('an outside system is polled off the decision path, and one that hangs delays no other', async () => {
    const answers = { fine: 'one' };
    const asked = [];
    const ask = (question) => (
      asked.push(question),
      question === 'fine' ? Promise.resolve(answers.fine) : new Promise(() => undefined)
    );
    const source = { name: 'dashboard', intervalMs: 100, timeoutMs: 4000, ask };
    const decide = (w, view) => {
      if (w.spec.done) return phase('done');
      const reading = view.poll(source, w.metadata.name);
      return reading
        ? phase(reading.ok ? reading.answer : reading.error)
        : { outcome: progressing };
    };
    await withController(world, { decide }, {}, async (run) => {
      // More of them than there are workers.
      await Promise.all(Array.from({ length: 70 }, (_, index) => run.add(`hangs-${index}`)));
      await run.add('fine');
      await reaches(run, 'fine', 'one');
      const count = () => asked.filter((question) => question === 'fine').length;
      const passes = run.passesOf('fine');
      const polls = count();
      await eventually(() => expect(count()).toBeGreaterThan(polls + 5));
      expect(run.passesOf('fine')).toBeLessThanOrEqual(passes + 1);
      answers.fine = 'two';
      await reaches(run, 'fine', 'two');
      await reaches(run, 'hangs-0', 'no answer within 4 s');

      await run.edit('fine', { done: true });
      await reaches(run, 'fine', 'done');
      const last = count();
      await consistently(() => expect(count()).toBe(last), 500);
    });
  });

  test.concurrent('a decision can have an answer newer than a given time, without waiting for the interval', async () => {
    const source = {
      name: 'dashboard',
      intervalMs: 3_600_000,
      timeoutMs: 1000,
      ask: async () => 'same',
    };
    const decide = (w, view) => {
      const { askedAfter = 0 } = w.spec;
      return view.poll(source, 'q', { askedAfter })?.askedAt >= askedAfter
        ? phase(askedAfter)
        : { outcome: progressing };
    };
    await withController(world, { decide }, {}, async (run) => {
      await run.add('a');
      await reaches(run, 'a', '0');
      for (const ahead of [0, 1500]) {
        const askedAfter = Date.now() + ahead;
        await run.edit('a', { askedAfter });
        await reaches(run, 'a', String(askedAfter));
      }
    });
  });

  test.concurrent('an action that fails is a wait, is retried, and is not repeated once it shows', async () => {
    const outside = { accepts: false, submissions: 0 };
    const source = {
      name: 'dashboard',
      intervalMs: 200,
      timeoutMs: 1000,
      ask: async () => outside.submissions,
    };
    const submit = async () => {
      if (!outside.accepts) throw new Error('connection refused');
      outside.submissions++;
    };
    const decide = (_w, view) =>
      view.poll(source, 'q')?.answer
        ? phase('submitted')
        : {
            outcome: progressing,
            writes: [act({ description: 'submit the job', source, question: 'q', run: submit })],
          };
    await withController(world, { decide }, {}, async (run) => {
      await run.add('a');
      await eventually(async () =>
        expect(await run.waitOf('a')).toMatchObject({
          reason: 'ActionFailed',
          message: 'cannot submit the job: connection refused',
        }),
      );
      outside.accepts = true;
      await reaches(run, 'a', 'submitted');
      await consistently(async () => expect(outside.submissions).toBe(1), 1000);
      expect(await run.waitOf('a')).toBeUndefined();
    });
  });

  test.concurrent('the audit does, and counts, work that no wake-up announced, and nothing else', async () => {
    let unwatched = 'before';
    await withController(
      world,
      { decide: () => phase(unwatched) },
      { flags: ['--audit-interval=200ms'] },
      async (run) => {
        const missed = async () => (await run.metric('headway_missed_wakeups_total'))[0].value;
        await run.add('a');
        await eventually(() => expect(run.passesOf('a')).toBeGreaterThan(6));
        expect(await missed()).toBe(0);
        unwatched = 'after';
        await reaches(run, 'a', 'after');
        await eventually(async () => expect(await missed()).toBe(1));
      },
    );
  });

  scenario(
    'a change that comes while the audit fetches something raises no alarm',
    {
      uses: [{ kind: Secret }, { kind: ConfigMap, watch: true }],
      decide({ metadata: { namespace } }, view) {
        view.get(Secret, { namespace, name: 'fetched' });
        return phase(view.get(ConfigMap, { namespace, name: 'input' })?.data.phase ?? 'before');
      },
    },
    async (run) => {
      await run.add('a');
      await reaches(run, 'a', 'before');
      const passes = run.passesOf('a');
      await eventually(() => expect(run.passesOf('a')).toBeGreaterThan(passes + 4));
      const changeMeanwhile = async (pass) => {
        await run.put('input', { phase: 'after' });
        await sleep(500);
        return pass();
      };
      run.faults.inject({ method: 'GET', path: '/secrets/fetched' }, changeMeanwhile, 1);
      await reaches(run, 'a', 'after');
      expect((await run.metric('headway_missed_wakeups_total'))[0].value).toBe(0);
    },
    { flags: ['--audit-interval=200ms'] },
  );

  test.concurrent('a clock that is set back past a time that was reached raises no alarm', () => {
    let backMs = 0;
    const clock = { ...systemClock, now: () => Date.now() - backMs };
    const time = Date.now() - 60_000;
    const decide = (_w, view) => phase(view.reached(time) ? 'late' : 'early');
    const options = { clock, flags: ['--audit-interval=200ms'] };
    return withController(world, { decide }, options, async (run) => {
      await run.add('a');
      await reaches(run, 'a', 'late');
      const passes = run.passesOf('a');
      await eventually(() => expect(run.passesOf('a')).toBeGreaterThan(passes + 2));
      backMs = 3_600_000;
      await reaches(run, 'a', 'early');
      expect(await run.metric('headway_missed_wakeups_total')).toMatchObject([{ value: 0 }]);
    });
  });

  scenario(
    'an audit that comes before a retry raises no alarm',
    { decide: () => phase('written') },
    async (run) => {
      const heal = run.faults.inject({ path: '/widgets/a' }, answerWith(503, 'restarting'));
      await run.add('a');
      // By now the backoff is far longer than the time between audits.
      await eventually(() =>
        expect(run.faults.requests({ method: 'GET', path: '/widgets/a' }).length).toBeGreaterThan(
          16,
        ),
      );
      heal();
      await reaches(run, 'a', 'written');
      await eventually(() => expect(run.passesOf('a')).toBeGreaterThan(2));
      expect(await run.metric('headway_missed_wakeups_total')).toMatchObject([{ value: 0 }]);
    },
    { flags: ['--audit-interval=200ms'] },
  );

  scenario(
    'nor does one that finds a failed write to be different by now',
    { decide: (_widget, view) => phase(view.now()) },
    async (run) => {
      const write = { method: 'PATCH', path: '/widgets/a/status' };
      run.faults.inject(write, answerWith(422, 'refused'));
      await run.add('a');
      await eventually(() => expect(run.faults.requests(write).length).toBeGreaterThan(12));
      expect(await run.metric('headway_missed_wakeups_total')).toMatchObject([{ value: 0 }]);
    },
    { flags: ['--audit-interval=200ms'] },
  );

  test.concurrent('after a restart, a fresh change is decided ahead of the backlog', async () => {
    const namespace = await world.namespace();
    const names = Array.from(
      { length: 520 },
      (_, index) => `old-${String(index).padStart(3, '0')}`,
    );
    await Promise.all(
      names.map((name) => world.client.create(ConfigMap, { metadata: { namespace, name } })),
    );
    let slow = true;
    const decide = ({ metadata }) => {
      if (metadata.name === 'fresh') slow = false;
      if (slow) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      return { outcome: settled };
    };
    await withController(world, { kind: ConfigMap, decide }, { namespace }, async (run) => {
      await eventually(() => expect(run.passes.length).toBeGreaterThan(0));
      await run.put('fresh');
      await eventually(() =>
        expect(run.passes).toEqual(expect.arrayContaining([...names, 'fresh'])),
      );
      expect(run.passes.indexOf('fresh')).toBeLessThan(run.passes.indexOf(names.at(-1)));
      expect(run.faults.requests({ path: 'continue=' })).toHaveLength(1);
    });
  });
}
