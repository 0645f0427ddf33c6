import { describe } from '@jest/globals';
import { findTool } from './cache.js';

/** Tests that need a program. Without it they are skipped by name, but under CI they fail. */
export function describeWith(name: string, title: string, tests: (program: string) => void) {
  const program = findTool(name);
  if (program) return describe(title, () => tests(program));
  if (process.env['CI']) throw new Error(`${name} is not on PATH, and could not be installed`);
  describe.skip(`${title} (needs ${name})`, () => tests(name));
}
