import { runCommand } from './command.mjs';

await runCommand('tools/bench/run.ts');
