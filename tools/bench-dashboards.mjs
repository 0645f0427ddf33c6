import { load } from './load.mjs';

const { run } = await load('bench/hanging-dashboards.ts');
await run();
