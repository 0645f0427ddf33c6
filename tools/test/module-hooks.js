// Node's module hooks for runner.js. They compile TypeScript, and give each test file its own copy
// of the test code that it imports, as that may hold state or declare hooks as it loads.
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { transformSync } from '@swc/core';
import { SWC_OPTIONS } from './swc-options.js';

const ROOT = new URL('../../', import.meta.url).href;
const GLOBALS = new URL('globals.js', import.meta.url).href;
const TEST_CODE = /^e2e\/|^tools\/(?!dist\/)|\.(test|fixture)\.ts$/;

const resolved = new Map();
const compiled = new Map();

async function locate(specifier, parent, context, nextResolve) {
  if (specifier === '@jest/globals') return { url: GLOBALS };
  if (specifier.startsWith('.') && specifier.endsWith('.js')) {
    const source = new URL(specifier.replace(/js$/, 'ts'), parent);
    if (existsSync(source)) return { url: source.href };
  }
  const conditions = ['@headway-k8s/source', ...context.conditions];
  return nextResolve(specifier, { ...context, conditions });
}

const isOurs = (url) => url.startsWith(ROOT) && !url.startsWith('node_modules/', ROOT.length);

export async function resolve(specifier, context, nextResolve) {
  if (!isOurs(context.parentURL ?? '')) return nextResolve(specifier, context);
  const [parent, query] = context.parentURL.split('?');
  const key = `${parent} ${specifier}`;
  if (!resolved.has(key)) resolved.set(key, await locate(specifier, parent, context, nextResolve));
  const { url, format } = resolved.get(key);
  const isCopied = query && isOurs(url) && TEST_CODE.test(url.slice(ROOT.length));
  return { url: isCopied ? `${url}?${query}` : url, format, shortCircuit: true };
}

export function load(url, context, nextLoad) {
  if (!isOurs(url) || !/\.ts(\?|$)/.test(url)) return nextLoad(url, context);
  const filename = fileURLToPath(url);
  if (!compiled.has(filename)) {
    const options = { filename, swcrc: false, sourceMaps: 'inline', inlineSourcesContent: false };
    const { code } = transformSync(readFileSync(filename, 'utf8'), { ...SWC_OPTIONS, ...options });
    compiled.set(filename, code);
  }
  return { format: 'module', source: compiled.get(filename), shortCircuit: true };
}
