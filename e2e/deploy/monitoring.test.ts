// The alerts and the dashboard, in a real Prometheus that scrapes operators with a stalled job.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { readUsage, withConnection } from '@headway-k8s/inspect';
import { parse } from 'yaml';
import { NodeHistory } from '@headway-k8s/api';
import { eventually, useWorld } from '../harness/index.js';
import { describeWith } from '../harness/tools.js';
import { jobSet } from '../harness/manifests.js';
import { NODES, Team } from '../harness/team.js';
import { gpuJobSet } from '../usage/usage.fixture.js';
import { objectsIn, releaseOf, run, template } from './helm.js';
import { ROOT } from './image.js';
import { startPrometheus } from './prometheus.js';

const shipped = (file) => join(ROOT, 'deploy/monitoring', file);
const { panels } = JSON.parse(readFileSync(shipped('dashboard.json'), 'utf8'));
const queriesOf = ({ targets = [] }) =>
  targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '2m').replaceAll('$__range', '1h'));

describeWith('promtool', 'the alert rules', (promtool) => {
  test('are well formed', async () => {
    expect(await run(promtool, ['check', 'rules', shipped('alerts.yaml')])).toContain('SUCCESS');
  });

  test('pass their unit tests, which have each of them fire', async () => {
    const file = shipped('alerts.test.yaml');
    expect(await run(promtool, ['test', 'rules', file])).toContain('SUCCESS');
    const fired = parse(readFileSync(file, 'utf8'))
      .tests.flatMap((one) => one.alert_rule_test)
      .filter((one) => one.exp_alerts.length > 0);
    const [{ rules }] = parse(readFileSync(shipped('alerts.yaml'), 'utf8')).groups;
    expect(new Set(fired.map((one) => one.alertname))).toEqual(
      new Set(rules.map((rule) => rule.alert)),
    );
  });
});

function live(helm, program) {
  const config = fileURLToPath(new URL('monitoring.yaml', import.meta.url));
  const world = useWorld({
    operators: ['jobset', 'queue'],
    args: { queue: [`--config=${config}`, '--metrics-scrape-interval=0'] },
    nodes: NODES.map((node) => ({
      ...node,
      capacity: { ...node.capacity, 'nvidia.com/gpu': '8' },
    })),
  });
  let prometheus, team, stalled;
  const shown = (title) =>
    Promise.all(queriesOf(panels.find((panel) => panel.title === title)).map(prometheus.query));

  /** A release's rules, and the scrape that its ServiceMonitor asks for. */
  async function release(name, values = {}) {
    const metrics = {
      serviceMonitor: { enabled: true },
      prometheusRule: { enabled: true, stalledSeconds: 2 },
    };
    const objects = objectsIn(
      await template(helm, name, { crds: { install: false }, metrics, ...values }),
    );
    const only = (kind) => objects.find((object) => object.kind === kind);
    const { name: job_name, namespace } = only('Service').metadata;
    const targets = [new URL(world.operator(name).process.metricsUrl).host];
    return {
      rules: only('PrometheusRule').spec,
      scrape: {
        job_name,
        honor_labels: only('ServiceMonitor').spec.endpoints[0].honorLabels,
        static_configs: [{ targets, labels: { namespace } }],
      },
    };
  }

  beforeAll(async () => {
    const [jobset, queue, renaming] = await Promise.all([
      release('jobset'),
      release('queue'),
      release('jobset', { watchNamespace: 'renaming' }),
    ]);
    prometheus = await startPrometheus(
      program,
      world.cluster,
      [jobset.scrape, queue.scrape, { ...renaming.scrape, honor_labels: false }],
      [jobset.rules, queue.rules, renaming.rules],
    );
    team = await Team.create(world, { reserved: 2 });
    const [group] = team.resourceGroups({ reserved: 2 });
    group.coveredResources.push('nvidia.com/gpu');
    group.flavors[0].resources.push({ name: 'nvidia.com/gpu', nominalQuota: 8 });
    await team.editClusterQueue({ resourceGroups: [group] });
  });

  test('with no job, the dashboard counts no stall, and every operator is seen to lead', () =>
    eventually(async () => {
      expect(await prometheus.query('headway_leader == 1')).toHaveLength(3);
      expect(await prometheus.query('ALERTS')).toEqual([]);
      expect(await shown('Stalled jobs')).toEqual([[{ value: 0 }]]);
    }));

  test("a stall's alert has a command that finds its cause, with or without honorLabels", async () => {
    const manifest = jobSet('train', { pods: 2, script: { stuck: 'ImagePullBackOff' } });
    const [container] = manifest.spec.replicatedJobs[0].template.spec.template.spec.containers;
    container.resources.limits = { 'nvidia.com/gpu': '2' };
    // Its limit passes at once, which is only reported.
    manifest.metadata.annotations = { 'headway.dev/stall-timeout': '1s' };
    stalled = await team.submit(manifest);
    await team.workloadOf(stalled, { Admitted: 'True/Admitted' });
    await team.submit(jobSet('in-line'));

    const { namespace } = team;
    const labels = { kind: 'JobSet', namespace, name: 'train', queue: 'main' };
    const alerts = await eventually(async () => {
      const all = await prometheus.alerts('HeadwayJobStalled');
      expect(all.toSorted((a, b) => a.labels.job.localeCompare(b.labels.job))).toMatchObject(
        [releaseOf('jobset'), `${releaseOf('jobset')}-renaming`].map((job) => ({
          state: 'firing',
          labels: { ...labels, job, reason: 'ImagePullFailed' },
          annotations: { description: expect.stringContaining('GPUs held: 4.') },
        })),
      );
      return all;
    });

    const [command, other] = alerts.map(
      ({ annotations }) => annotations.description.split('run: ')[1],
    );
    expect(other).toBe(command);
    const script = `headway() { "$NODE" "$CLI" "$@"; }; ${command}; echo "exit code $?"`;
    const CLI = join(ROOT, 'packages/cli/dist/bin/headway.js');
    const env = { NODE: process.execPath, CLI, KUBECONFIG: world.cluster.kubeconfig };
    expect(await run('sh', ['-c', script], { env })).toMatch(
      new RegExp(`^JobSet ${namespace}/train is waiting.*ImagePullFailed.*exit code 2\n$`, 's'),
    );
  });

  test('the dashboard counts that job once, though two scrapes report it', async () => {
    const row = { kind: 'JobSet', namespace: team.namespace, name: 'train', queue: 'main' };
    expect(await shown('Stalled jobs')).toEqual([[{ value: 1 }]]);
    expect(await shown('GPUs held by stalled jobs')).toEqual([[{ value: 4 }]]);
    expect(await shown('Stalled jobs now')).toMatchObject([[{ ...row, value: 4 }], [row]]);
  });

  test('headway usage reads what stalled and what was lost from Prometheus', async () => {
    const failing = await team.submit(gpuJobSet('fails', { cpu: '0' }));
    const hours = (by) =>
      withConnection({ kubeconfig: world.cluster.kubeconfig }, (connection) =>
        readUsage(connection, { sinceMs: 3_600_000, by, prometheus: prometheus.url }),
      );
    await eventually(async () => expect((await hours('queue')).total.running).toBeGreaterThan(0));
    await team.script(failing, { runFor: '0s', exitCode: 1 });
    await eventually(async () => {
      const { source, rows } = await hours('reason');
      const byName = Object.fromEntries(rows.map((row) => [row.name, row]));
      expect(source).toBe('prometheus');
      expect(byName.ImagePullFailed.stalled).toBeGreaterThan(0);
      expect(byName.Failure.lostToFailure).toBeGreaterThan(0);
    });
    expect((await hours('queue')).rows).toMatchObject([{ name: `${team.namespace}/main` }]);
  });

  test('every query of the dashboard has data, with the labels that its legend names', async () => {
    // A rate takes two values, and a histogram appears with its first.
    await team.submit(jobSet('small', { cpu: '0' }));
    const withQueries = panels.filter(({ type }) => type !== 'row');
    for (const { title, targets } of withQueries) {
      await eventually(async () => {
        const results = await shown(title);
        for (const [index, { legendFormat = '' }] of targets.entries()) {
          const named = [...legendFormat.matchAll(/{{(\w+)}}/g)].map(([, label]) => label);
          const isDrawn = (series) => series.value >= 0 && named.every((label) => series[label]);
          expect([title, results[index].some(isDrawn)]).toEqual([title, true]);
        }
      });
    }
  });

  test('every metric that an alert reads is served', async () => {
    const names = new Set(readFileSync(shipped('alerts.yaml'), 'utf8').match(/headway_\w+/g));
    const job = { kind: 'Job', namespace: team.namespace, name: 'gone', uid: 'gone' };
    const at = new Date(Date.now() + 60_000).toISOString();
    const failure = {
      job,
      tenant: 'any',
      pod: 'gone',
      reason: 'Error',
      startedAt: at,
      failedAt: at,
    };
    const history = { metadata: { name: 'spot' }, spec: { failures: [failure] } };
    await world.client.create(NodeHistory, history);
    const suspect = { message: 'Jobs fail on it.', since: at, until: '2100-01-01T00:00:00Z' };
    await world.client.patch(
      NodeHistory,
      history.metadata,
      { status: { suspect } },
      { subresource: 'status' },
    );
    await eventually(async () => {
      for (const name of names)
        expect([name, await prometheus.query(name)]).not.toEqual([name, []]);
    });
  });

  test('the alert ends with the stall', async () => {
    await team.script(stalled, { stuck: null });
    await eventually(async () => expect(await prometheus.alerts('HeadwayJobStalled')).toEqual([]));
  });

  test("an operator's death is noticed by its own release's rule alone", async () => {
    await world.operator('queue').kill();
    await eventually(async () =>
      expect(await prometheus.alerts('HeadwayNoLeader')).toMatchObject([
        { labels: { job: releaseOf('queue') } },
      ]),
    );
  });
}

describeWith('helm', "the charts' rules and the dashboard", (helm) => {
  describeWith('prometheus', 'in Prometheus', (program) => live(helm, program));
});
