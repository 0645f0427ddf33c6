// The commands' own functions, run in this process: starting the program costs a second each time.
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { fromCli } from '../harness/cli-source.js';
import { eventually } from '../harness/index.js';
import { WhyDriver } from '../why/why.fixture.js';

const { jobs } = await fromCli('jobs/jobs.ts');
const { queues } = await fromCli('queues/queues.ts');
const { logs } = await fromCli('logs/logs.ts');
const { usage } = await fromCli('usage/usage.ts');
const { why } = await fromCli('why/why.ts');
const { suspendOrResume } = await fromCli('suspend/suspend.ts');
const { parseTarget, parseTargets } = await fromCli('kubectl/target-arguments.ts');

export const titleOf = ({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}`;

/** A table's lines, with one space between cells and `T` for each length of time. */
export const linesOf = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => line.replace(/ {2,}/g, ' ').replace(/(?<= )(\d+[hms])+(?= )/g, 'T'));

/** The promise has `says`, and `stop` for a command that goes on. */
function start(command) {
  const output = { stdout: '', stderr: '' };
  const into = (name) =>
    new Writable({ write: (chunk, _, done) => ((output[name] += chunk), done()) });
  const aborter = new AbortController();
  const ended = command({ out: into('stdout'), err: into('stderr'), signal: aborter.signal }).then(
    (code) => ({ code, ...output }),
  );
  return Object.assign(ended, {
    says: (words) => eventually(() => expect(output.stdout + output.stderr).toMatch(words)),
    stop: () => (aborter.abort(), ended),
  });
}

/** The commands, aimed at a cluster and a namespace. */
export function commandsAt(aim) {
  const aimed = (options) => ({ ...aim, ...options });
  const switching = (verb) => (words, options) =>
    start((terminal) =>
      suspendOrResume(verb, parseTargets([words].flat()), aimed(options), terminal),
    );
  return {
    jobs: (options) => start((terminal) => jobs(aimed(options), terminal)),
    queues: (options) => start((terminal) => queues(aimed(options), terminal)),
    why: (target) => start(({ out }) => why(parseTarget(target), aim, out)),
    usage: (options) =>
      start((terminal) =>
        usage(aimed({ since: 3_600_000, by: 'namespace', ...options }), terminal),
      ),
    logs: (target, options) =>
      start((terminal) => logs(parseTarget(target), aimed(options), terminal)),
    suspend: switching('suspend'),
    resume: switching('resume'),
  };
}

/** A namespace of its own, and the commands aimed at it. */
export async function deskIn(world) {
  const driver = await WhyDriver.in(world);
  const { kubeconfig } = world.cluster;
  return { driver, headway: commandsAt({ kubeconfig, namespace: driver.namespace }) };
}

/** Asks until `check` passes, at a gentler pace than `eventually` has. */
export function until(ask, check) {
  return eventually(async () => {
    await sleep(1000);
    const result = await ask();
    check(result);
    return result;
  }, 60_000);
}
