import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ROOT } from './image.js';

export const NAMESPACE = 'operators';
export const releaseOf = (name: string) => `headway-${name}-operator`;
export const chartPath = (name: string) => join(ROOT, `packages/${name}-operator/chart`);

/** Gives the program's output, or throws its complaint. */
export function run(program: string, args: string[], { input = '', env = {} } = {}) {
  const options = { env: { ...process.env, ...env }, maxBuffer: 64 * 1024 * 1024 };
  return new Promise<string>((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr || error.message)) : resolve(stdout),
    )
      .stdin!.on('error', () => undefined)
      .end(input);
  });
}

export function template(helm: string, name: string, values = {}) {
  const release = [releaseOf(name), chartPath(name), `--namespace=${NAMESPACE}`];
  const args = ['template', ...release, '--kube-version=1.34.0', '--values=-'];
  return run(helm, args, { input: JSON.stringify(values) });
}

export function objectsIn(text: string) {
  return parseAllDocuments(text, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);
}
