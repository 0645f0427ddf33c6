// Runs the CLI from a checkout, in the folder where the user typed the npm command.
import './setup.mjs';

const cli = new URL('../packages/cli/dist/bin/headway.js', import.meta.url);
if (process.env.npm_lifecycle_event === 'headway') process.chdir(process.env.INIT_CWD);
await import(cli.href);
