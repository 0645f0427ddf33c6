import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Workload } from '@headway-k8s/api';
import { eventually } from '@headway-k8s/testing';
import { parse } from 'yaml';
import { peerFile } from '../../../e2e/peers/setting.js';
import { isWrite, tally } from '../arena/audit-log.js';
import { podTemplate } from '../jobs/below.js';
import type { Scenario } from './scenario.js';

/** The runner stops once the queues' counts are zero, whatever has become of the Workloads. */
function finishedIn(csv: string) {
  const [heads, ...rows] = csv.split('\n').map((line) => line.split(','));
  const column = heads.indexOf('ms to finish');
  return rows.filter((row) => Number(row[column]) > 0).length;
}

/** Kueue's own scenario. Its runner makes the Workloads, ends them, and reports. */
const runBy = (generator: string): Scenario => ({
  operators: ['queue'],
  async run(arena, operator, scale) {
    if (scale !== 1) throw new Error("the size of this scenario is in the runner's own file");
    await arena.enter(operator);
    const template = podTemplate('main', { restartPolicy: 'Never' });
    const probe = {
      metadata: { name: 'probe', namespace: 'default' },
      spec: { podSets: [{ name: 'main', count: 1, template }] },
    };
    await eventually(() => arena.client.create(Workload, probe, { dryRun: true }));
    await arena.quiet();

    const { cluster } = arena.world;
    const cpuUsed = arena.startMeter();
    const runner = cluster.spawn(
      peerFile('bin/queue-runner'),
      [
        `--kubeconfig=${cluster.kubeconfig}`,
        `--generatorConfig=${peerFile(`manifests/${generator}.yaml`)}`,
        `--o=${cluster.privateDirectory}`,
        ...['--qps=1000', '--burst=2000', '--timeout=24h', '--zap-log-level=error'],
      ],
      // Without it, the runner looks for its own source.
      { env: { PROJECT_DIR: cluster.privateDirectory } },
    );
    let said = '';
    runner.stderr.on('data', (chunk) => (said = (said + chunk).slice(-2000)));
    const written = (file: string) => join(cluster.privateDirectory, file);
    // Its last report. Then it would delete all that it made, which is no part of the scenario.
    for (let code; !existsSync(written('wlStates.csv'));) {
      if (code !== undefined) throw new Error(`the runner ended with ${code}: ${said}`);
      code = await Promise.race([runner.exited, sleep(500)]);
    }
    runner.kill('SIGKILL');

    const cpu = cpuUsed();
    const requests = await arena.audit.take();
    const { clusterQueueClasses, workloadClasses } = parse(
      readFileSync(written('summary.yaml'), 'utf8'),
    );
    const [queues] = Object.values(clusterQueueClasses);
    const classes = Object.entries(workloadClasses).filter(([name]) => name);
    const count = classes.reduce((sum, [, one]) => sum + one.count, 0);
    const waits = classes.map(([name, one]) => [
      `wait of a ${name} Workload, s`,
      one.averageTimeToAdmissionMs / 1000,
    ]);
    const perJob = Object.entries(tally(requests)).map(([sort, times]) => [sort, times / count]);
    return {
      figures: {
        'time, s': (Date.parse(queues.lastEventTime) - Date.parse(queues.firstEventTime)) / 1000,
        'Workloads finished': finishedIn(readFileSync(written('wlStates.csv'), 'utf8')),
        'quota held, %': (100 * queues.cpuAverageUsage) / queues.nominalQuota,
        ...Object.fromEntries(waits),
        'writes a job': requests.filter(isWrite).length / count,
        'operator CPU a job, ms': cpu.operator / count,
        'API server CPU a job, ms': cpu.apiServer / count,
      },
      requests: Object.fromEntries(perJob),
    };
  },
});

export const scheduler = runBy('queue-runner');
export const topologyScheduler = runBy('queue-runner-tas');
