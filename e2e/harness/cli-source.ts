// The CLI's package is a program and exports nothing. Starting it for each case would cost a second.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const cli = dirname(createRequire(import.meta.url).resolve('@headway-k8s/cli/package.json'));

export const CLI_BUNDLE = join(cli, 'dist/bin/headway.js');
export const fromCli = (file: string) => import(join(cli, 'src', file));
