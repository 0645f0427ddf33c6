import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import { messageOf, readDocuments } from '@headway-k8s/core/internal';
import { World } from '../harness/world.js';
import { jobSetSuite } from './jobset/suite.js';
import { raySuite } from './ray/suite.js';
import type { Suite, Verdict, WhoseCrds } from './suite.js';
import { trainingSuite } from './training/suite.js';

const SUITES: Suite[] = [jobSetSuite, raySuite, trainingSuite];

const manifestsIn = (folder: string) => readdirSync(folder).filter((file) => /\.ya?ml$/.test(file));
const read = async (path: string) =>
  (await readDocuments(path)).map(({ value }) => value as object);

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
  return play(world, await read(join(folder, file)), whose);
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
      operators: [suite.name],
      args: { [suite.name]: suite.flags },
      crds: definitions,
      nodes: suite.nodes,
    });
    const files = [...new Set([...manifestsIn(folder), ...suite.plays.keys()])].sort();
    const playing = files.map((file) =>
      playSample(world, suite, folder, file, whose).catch(failure),
    );
    for (const [index, verdict] of playing.entries()) report(files[index], await verdict);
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
    const [samples, theirCrds] = ['samples', 'crds'].map((part) =>
      join(upstream, part, suite.name),
    );
    const missing = [samples, theirCrds].find((folder) => !existsSync(folder));
    if (missing) {
      console.error(`conformance: ${missing} does not exist`);
      return 2;
    }
    const theirs = await Promise.all(
      manifestsIn(theirCrds).map((file) => read(join(theirCrds, file))),
    );
    verdicts.push(...(await playSuite(suite, samples, 'our CRDs', crds([suite.name]))));
    verdicts.push(...(await playSuite(suite, samples, 'upstream CRDs', theirs.flat())));
  }

  const count = (wanted: Verdict['result']) =>
    verdicts.filter(({ result }) => result === wanted).length;
  console.log(`\n${count('pass')} passed, ${count('skip')} skipped, ${count('FAIL')} failed`);
  return count('FAIL') > 0 ? 1 : 0;
}
