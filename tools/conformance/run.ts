import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import { messageOf, readDocuments } from '@headway-k8s/core/internal';
import { World } from '../../e2e/harness/world.js';
import { operatorFor } from '../../e2e/peers/release.js';
import { jobSetSuite } from './jobset/suite.js';
import { mpiSuite } from './mpi/suite.js';
import { queueSuite } from './queue/suite.js';
import { raySuite } from './ray/suite.js';
import type { Play, Suite, Verdict, WhoseCrds } from './suite.js';
import { trainerSuite } from './trainer/suite.js';
import { trainingSuite } from './training/suite.js';

const SUITES: Suite[] = [jobSetSuite, mpiSuite, queueSuite, raySuite, trainerSuite, trainingSuite];

export const manifestsIn = (folder: string) =>
  readdirSync(folder).filter((file) => /\.ya?ml$/.test(file));
export const read = async (path: string) =>
  (await readDocuments(path)).map(({ value }) => value as object);

const operatorsOf = ({ name, beside = [] }: Suite) => [operatorFor(name), ...beside];

const failure = (error: unknown): Verdict => ({
  result: 'FAIL',
  detail: messageOf(error).replace(/\s+/g, ' '),
});

export interface RunOptions {
  readonly operator?: string;
  /** A folder of more manifests. Those of a kind in a suite's `fieldPlays` are played too. */
  readonly field?: string;
  /** Only the files with this in their names are played. */
  readonly match?: string;
}

interface Sample {
  readonly folder: string;
  readonly file: string;
  readonly play: Play | undefined;
}

async function samplesOf(suite: Suite, folder: string, { field, match = '' }: RunOptions) {
  const files = [...new Set([...manifestsIn(folder), ...suite.plays.keys()])].sort();
  const samples: Sample[] = files.map((file) => ({ folder, file, play: suite.plays.get(file) }));
  for (const file of field ? manifestsIn(field) : []) {
    const play = (await read(join(field, file)))
      .map((one) => suite.fieldPlays?.[one?.kind])
      .find(Boolean);
    if (play) samples.push({ folder: field, file, play });
  }
  return samples.filter(({ file }) => file.includes(match));
}

async function playSample(world: World, { folder, file, play }: Sample, whose: WhoseCrds) {
  if (!play) throw new Error('no expectation is written for this sample');
  const readSample = (name: string) => read(join(folder, name));
  return play(world, await readSample(file), whose, readSample);
}

async function playSuite(suite: Suite, samples: Sample[], whose: WhoseCrds, definitions: object[]) {
  if (samples.length === 0) return [];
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
      args: { [operatorFor(suite.name)]: suite.flags },
      crds: [...definitions, ...(suite.crds ?? [])],
      nodes: suite.nodes,
    });
    const isAlone = ({ file }: Sample) => suite.alone?.includes(file);
    const play = (sample: Sample) => playSample(world, sample, whose).catch(failure);
    const together = samples.filter((sample) => !isAlone(sample));
    const playing = together.map(play);
    for (const [index, verdict] of playing.entries()) report(together[index].file, await verdict);
    const inOrder = (a: Sample, b: Sample) =>
      suite.alone.indexOf(a.file) - suite.alone.indexOf(b.file);
    for (const sample of samples.filter(isAlone).sort(inOrder))
      report(sample.file, await play(sample));
  } catch (error) {
    report('(cluster)', failure(error));
  }
  await world.stop().catch((error) => report('(operator)', failure(error)));
  return verdicts;
}

/** Plays every suite, or that of one operator. Gives the exit code. */
export async function run(upstream: string, options: RunOptions = {}): Promise<number> {
  const { operator, field } = options;
  const chosen = SUITES.filter((suite) => operator === undefined || suite.name === operator);
  if (chosen.length === 0) {
    const names = SUITES.map(({ name }) => name).join(', ');
    console.error(
      `conformance: no suite is named ${JSON.stringify(operator)}. There are: ${names}`,
    );
    return 2;
  }

  const verdicts: Verdict[] = [];
  for (const suite of chosen) {
    const folder = join(upstream, 'samples', suite.name);
    if (!operator && suite.name !== operatorFor(suite.name) && !existsSync(folder)) {
      console.log(`${suite.name} is left out, as ${folder} does not exist`);
      continue;
    }
    const theirCrds = [suite.name, ...(suite.beside ?? [])].map((name) =>
      join(upstream, 'crds', name),
    );
    const missing = [folder, ...theirCrds, field].find((one) => one && !existsSync(one));
    if (missing) {
      console.error(`conformance: ${missing} does not exist`);
      return 2;
    }
    const theirs = await Promise.all(
      theirCrds.flatMap((one) => manifestsIn(one).map((file) => read(join(one, file)))),
    );
    const samples = await samplesOf(suite, folder, options);
    verdicts.push(...(await playSuite(suite, samples, 'our CRDs', crds(operatorsOf(suite)))));
    verdicts.push(...(await playSuite(suite, samples, 'upstream CRDs', theirs.flat())));
  }

  const count = (wanted: Verdict['result']) =>
    verdicts.filter(({ result }) => result === wanted).length;
  console.log(`\n${count('pass')} passed, ${count('skip')} skipped, ${count('FAIL')} failed`);
  return count('FAIL') > 0 || verdicts.length === 0 ? 1 : 0;
}
