import { load } from '../build/load.mjs';

/** Runs a benchmark whose module has `USAGE`, `readOptions`, and a `run` that says whether it ended well. */
export async function runCommand(module) {
  const { readOptions, run, USAGE } = await load(module);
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
}
