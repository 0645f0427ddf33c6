import { load } from '../build/load.mjs';

const { readOptions, run, USAGE } = await load('tools/bench/run.ts');
const args = process.argv.slice(2);
if (args.includes('--help')) {
  console.log(USAGE);
  process.exit(0);
}

let options;
try {
  options = readOptions(args);
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}
// A trial that was given up may still be waiting for something.
process.exit((await run(options)) ? 0 : 1);
