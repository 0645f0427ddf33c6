import { load } from '../build/load.mjs';

const { run } = await load('tools/bench/hanging-dashboards.ts');
await run();
