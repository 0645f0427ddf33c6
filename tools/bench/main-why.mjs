import { load } from '../build/load.mjs';

const { run } = await load('tools/bench/why.ts');
await run();
