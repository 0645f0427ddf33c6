import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Job } from '@headway-k8s/core';
import { Workload } from '@headway-k8s/api';
import { CLI_BUNDLE } from '../../../e2e/harness/cli-source.js';
import { inParallel, named } from '../jobs/play.js';
import { median } from '../statistics.js';
import { scaled, warmedUp, type Scenario } from './scenario.js';

const JOBS = 10_000;
const ROUNDS = 3;

async function secondsOf(work: () => Promise<unknown>) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    await work();
    times.push((performance.now() - startedAt) / 1000);
  }
  return median(times);
}

/** The CLI's commands from start to exit, among queued Jobs that are all in one namespace. */
export const commands: Scenario = {
  operators: ['queue'],
  sides: ['headway'],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    const { kubeconfig, kubectl } = arena.world.cluster;
    play.endsAtOnce = false;
    const jobs = named('job', scaled(JOBS, scale));
    await inParallel(jobs, (job) => play.submit(job));
    await arena.quiet(11_000);

    const options = { env: { ...process.env, KUBECONFIG: kubeconfig }, maxBuffer: Infinity };
    const run = (program: string, args: string[]) => promisify(execFile)(program, args, options);
    const figures: Record<string, number> = {};
    for (const words of [['why', `job/${jobs.at(-1)}`], ['jobs'], ['queues'], ['nodes']]) {
      const scope = ['why', 'jobs'].includes(words[0]) ? ['-n', play.namespace] : [];
      figures[`${words[0]}, s`] = await secondsOf(() =>
        run(process.execPath, [CLI_BUNDLE, ...words, ...scope]).catch((error) => {
          // `why` has exit codes of its own for a job that waits.
          if (!error.stdout) throw error;
        }),
      );
    }
    // The least that any client takes to fetch these, as it parses nothing.
    for (const { group, version, plural } of [Job, Workload]) {
      const path = `/apis/${group}/${version}/${plural}?resourceVersion=0`;
      figures[`kubectl get --raw of the ${plural}, s`] = await secondsOf(() =>
        run('sh', ['-c', '"$0" get --raw "$1" >/dev/null', kubectl, path]),
      );
    }
    return { figures };
  },
};
