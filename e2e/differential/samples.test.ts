// Each of upstream's samples, once under upstream's operator and once under ours.
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { manifestsIn } from '../../tools/conformance/run.js';
import { upstreamFolder } from '../peers/setting.js';
import { allows, textOf } from '../../tools/differential/allowance.js';
import { ALLOWED } from '../../tools/differential/allowed.js';
import { differencesOf, type Difference } from '../../tools/differential/differences.js';
import { jobset } from '../../tools/differential/jobset.js';
import { mpi } from '../../tools/differential/mpi.js';
import { observe } from '../../tools/differential/observe.js';
import { rowsUnder } from '../../tools/differential/page.js';
import { queue } from '../../tools/differential/queue.js';
import { ray } from '../../tools/differential/ray.js';
import { headway, upstream } from '../../tools/differential/sides.js';
import { trainer } from '../../tools/differential/trainer.js';
import { training } from '../../tools/differential/training.js';

const lineOf = ({ moment, object, path, theirs, ours }: Difference) =>
  `${moment}: ${object} ${path}: upstream ${textOf(theirs)}, Headway ${textOf(ours)}`;

describe.each([jobset, training, mpi, trainer, ray, queue])('$name', (suite) => {
  const folder = join(upstreamFolder(), 'samples', suite.name);
  const compared = Object.keys(suite.scripts);
  const skipped = Object.keys(suite.notCompared);
  const allowed = ALLOWED[suite.name];
  let theirs, ours;
  const differencesIn = (file: string) => differencesOf(theirs[file], ours[file], suite.varying);

  beforeAll(async () => {
    theirs = await observe(suite, upstream, folder);
    ours = await observe(suite, headway, folder);
  }, 1_800_000);

  test.each(compared)('%s', (file) => {
    expect({ upstream: theirs[file].failure, headway: ours[file].failure }).toEqual({});
    const unexplained = differencesIn(file).filter(
      (found) => !allowed.some((one) => allows(one, found)),
    );
    expect(unexplained.map(lineOf)).toEqual([]);
  });

  for (const file of skipped) test.todo(`${file}: ${suite.notCompared[file]}`);

  test('some sample needs each allowance', () => {
    const all = compared.flatMap(differencesIn);
    expect(allowed.filter((one) => !all.some((found) => allows(one, found)))).toEqual([]);
  });

  test('every sample is accounted for, here and in the docs', () => {
    const files = manifestsIn(folder).sort();
    expect([...compared, ...skipped].sort()).toEqual(files);
    const [, ...cells] = rowsUnder('Differential test').find(
      ([name]) => name === `\`${suite.name}\``,
    );
    const counts = cells.slice(0, 3).map((cell) => parseInt(cell));
    expect(counts).toEqual([files.length, compared.length, skipped.length]);
  });
});
