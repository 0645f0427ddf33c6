// npm run soak -- [--minutes 30] [--seed N]
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { load } from '../build/load.mjs';

function readFlags() {
  const options = {
    minutes: { type: 'string', default: '30' },
    seed: { type: 'string', default: String(randomInt(1, 1_000_000)) },
  };
  const flags = Object.entries(parseArgs({ options }).values).map(([flag, text]) => {
    if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`--${flag} must be a whole number above 0`);
    return [flag, Number(text)];
  });
  return Object.fromEntries(flags);
}

let flags;
try {
  flags = readFlags();
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
const { soak } = await load('tools/soak/soak.ts');
process.exitCode = (await soak(flags)) ? 0 : 1;
