// Running programs on this machine, and keeping what they build.
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CACHE } from '../../e2e/harness/cache.js';

export const NODE_CACHE = join(CACHE, 'real-node');

export function say(step: string): void {
  console.error(`[${process.uptime().toFixed(0)} s] ${step}`);
}

/** Gives the program's output, or throws the end of it. */
export function run(command: string, args: string[], options: SpawnSyncOptions = {}): string {
  const ran = spawnSync(command, args, { maxBuffer: 2 ** 28, ...options, encoding: 'utf8' });
  if (ran.status === 0) return ran.stdout.trim();
  const words = ran.error?.message ?? `${ran.stdout.slice(-1000)}${ran.stderr.slice(-2000)}`;
  throw new Error(`${command} ${args.join(' ')} failed: ${words}`);
}

export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** The folder that `build` filled. It is built again when `build` or its inputs change. */
export function cached(name: string, inputs: unknown, build: (folder: string) => void): string {
  const recipe = JSON.stringify([inputs, String(build)]);
  const hash = createHash('sha256').update(recipe).digest('hex').slice(0, 12);
  const folder = join(NODE_CACHE, `${name}.${hash}`);
  if (existsSync(folder)) return folder;

  say(`Building ${name}`);
  mkdirSync(NODE_CACHE, { recursive: true });
  for (const old of readdirSync(NODE_CACHE).filter((one) => one.startsWith(`${name}.`))) {
    rmSync(join(NODE_CACHE, old), { recursive: true });
  }
  const partial = `${folder}.partial`;
  mkdirSync(partial);
  build(partial);
  renameSync(partial, folder);
  return folder;
}
