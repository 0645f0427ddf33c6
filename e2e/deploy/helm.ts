import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { run as runProgram } from '../harness/run.js';
import { ROOT } from './image.js';

export const NAMESPACE = 'operators';
export const releaseOf = (name: string) => `headway-${name}-operator`;
export const chartPath = (name: string) => join(ROOT, `packages/${name}-operator/chart`);

/** `env` is added to this process's own. */
export function run(program: string, args: string[], { input = '', env = {} } = {}) {
  return runProgram(program, args, { input, env: { ...process.env, ...env } });
}

export function template(helm: string, name: string, values = {}) {
  const release = [releaseOf(name), chartPath(name), `--namespace=${NAMESPACE}`];
  const args = ['template', ...release, '--kube-version=1.34.0', '--values=-'];
  return run(helm, args, { input: JSON.stringify(values) });
}

export function objectsIn(text: string) {
  return parseAllDocuments(text, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);
}
