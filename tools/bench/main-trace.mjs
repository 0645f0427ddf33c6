import { runCommand } from './command.mjs';

await runCommand('tools/bench/trace/run.ts');
