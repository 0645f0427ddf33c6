import { load } from '../build/load.mjs';

const { run } = await load('tools/bench/ui.ts');
await run();
