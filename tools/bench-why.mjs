import { load } from './load.mjs';

const { run } = await load('bench/why.ts');
await run();
