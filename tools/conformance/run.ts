import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import { messageOf, readDocuments } from '@headway-k8s/core/internal';
import { World } from '../../e2e/harness/world.js';
import { jobSetSuite } from './jobset/suite.js';
import { queueSuite } from './queue/suite.js';
import { raySuite } from './ray/suite.js';
import type { Suite, Verdict, WhoseCrds } from './suite.js';
import { trainingSuite } from './training/suite.js';

const SUITES: Suite[] = [jobSetSuite, queueSuite, raySuite, trainingSuite];

export const manifestsIn = (folder: string) =>
  readdirSync(folder).filter((file) => /\.ya?ml$/.test(file));
export const read = async (path: string) =>
  (await readDocuments(path)).map(({ value }) => value as object);

const operatorsOf = ({ name, beside = [] }: Suite) => [name, ...beside];

const failure = (error: unknown): Verdict => ({
  result: 'FAIL',
  detail: messageOf(error).replace(/\s+/g, ' '),
});

async function playSample(
  world: World,
  suite: Suite,
  folder: string,
  file: string,
  whose: WhoseCrds,
) {
  const play = suite.plays.get(file);
  if (!play) throw new Error('no expectation is written for this sample');
  const readSample = (name: string) => read(join(folder, name));
  return play(world, await readSample(file), whose, readSample);
}

async function playSuite(suite: Suite, folder: string, whose: WhoseCrds, definitions: object[]) {
  const verdicts: Verdict[] = [];
  const report = (subject: string, verdict: Verdict) => {
    verdicts.push(verdict);
    console.log(
      `${verdict.result}  ${whose.padEnd(13)}  ${suite.name}/${subject}: ${verdict.detail}`,
    );
  };

  const world = new World();
  try {
    await world.start({
      operators: operatorsOf(suite),
      args: { [suite.name]: suite.flags },
      crds: definitions,
      nodes: suite.nodes,
    });
    const files = [...new Set([...manifestsIn(folder), ...suite.plays.keys()])].sort();
    const { alone = [] } = suite;
    const play = (file: string) => playSample(world, suite, folder, file, whose).catch(failure);
    const together = files.filter((file) => !alone.includes(file));
    const playing = together.map(play);
    for (const [index, verdict] of playing.entries()) report(together[index], await verdict);
    for (const file of alone) report(file, await play(file));
  } catch (error) {
    report('(cluster)', failure(error));
  }
  await world.stop().catch((error) => report('(operator)', failure(error)));
  return verdicts;
}

/** Plays every suite, or that of one operator. Gives the exit code. */
export async function run(upstream: string, operator?: string): Promise<number> {
  const chosen = SUITES.filter(({ name }) => operator === undefined || name === operator);
  if (chosen.length === 0) {
    const names = SUITES.map(({ name }) => name).join(', ');
    console.error(
      `conformance: no suite is named ${JSON.stringify(operator)}. There are: ${names}`,
    );
    return 2;
  }

  const verdicts: Verdict[] = [];
  for (const suite of chosen) {
    const samples = join(upstream, 'samples', suite.name);
    const theirCrds = operatorsOf(suite).map((name) => join(upstream, 'crds', name));
    const missing = [samples, ...theirCrds].find((folder) => !existsSync(folder));
    if (missing) {
      console.error(`conformance: ${missing} does not exist`);
      return 2;
    }
    const theirs = await Promise.all(
      theirCrds.flatMap((folder) => manifestsIn(folder).map((file) => read(join(folder, file)))),
    );
    verdicts.push(...(await playSuite(suite, samples, 'our CRDs', crds(operatorsOf(suite)))));
    verdicts.push(...(await playSuite(suite, samples, 'upstream CRDs', theirs.flat())));
  }

  const count = (wanted: Verdict['result']) =>
    verdicts.filter(({ result }) => result === wanted).length;
  console.log(`\n${count('pass')} passed, ${count('skip')} skipped, ${count('FAIL')} failed`);
  return count('FAIL') > 0 ? 1 : 0;
}
