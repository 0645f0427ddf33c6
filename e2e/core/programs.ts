import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { parse } from 'yaml';
import type { World } from '../harness/index.js';
import { tryRun } from '../harness/run.js';

const here = fileURLToPath(new URL('.', import.meta.url));

export const scratchFile = (world: World, name: string) =>
  join(mkdtempSync(join(world.cluster.stateDirectory, 'scratch-')), name);

/** Makes a program of a listing in the architecture page, as a reader would. */
export function bundleListing(world: World, index: number) {
  const listings = [
    ...readFileSync(join(here, '../../docs/architecture.md'), 'utf8').matchAll(
      /^```ts\n(.*?)^```/gms,
    ),
  ];
  const outfile = scratchFile(world, 'listing.mjs');
  buildSync({
    stdin: { contents: listings[index][1], loader: 'ts', resolveDir: here },
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    conditions: ['@headway-k8s/source'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  });
  return outfile;
}

/** Without the variables through which it could find any cluster but the test's. */
const isolated = (env) => ({ PATH: process.env.PATH, HOME: '/nonexistent', ...env });

export function runToEnd(script: string, args: string[], env = {}) {
  return tryRun(process.execPath, [script, ...args], { env: isolated(env), timeout: 60_000 });
}

export async function whileRunning(script: string, env, scenario) {
  const child = spawn(process.execPath, [script], {
    env: isolated(env),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  try {
    await scenario(() => output);
  } finally {
    child.kill('SIGKILL');
  }
}

/** A copy of the administrator's kubeconfig with another user, or another address for the server. */
export function kubeconfigWith(world: World, { user = undefined, cluster = {} }) {
  const config = parse(readFileSync(world.cluster.kubeconfig, 'utf8'));
  config.users[0].user = user ?? config.users[0].user;
  Object.assign(config.clusters[0].cluster, cluster);
  const path = scratchFile(world, 'kubeconfig');
  writeFileSync(path, JSON.stringify(config));
  return path;
}

export const serverOf = (world: World) =>
  new URL(parse(readFileSync(world.cluster.kubeconfig, 'utf8')).clusters[0].cluster.server);

export async function tokenFor(world: World, namespace: string, name = 'default') {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  return (await world.client.request(path, { spec: {} })).status.token;
}
