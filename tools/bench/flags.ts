import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

/** Reads the flags that a usage text lists. One that it shows with no value is a switch. */
export function readFlags(usage: string, args: string[]) {
  const flags = [...usage.matchAll(/^ {2}--(\w+)( \S)?/gm)].map(
    ([, flag, takes]) => [flag, { type: takes ? 'string' : 'boolean' }] as const,
  );
  const { values: given } = parseArgs({ args, options: Object.fromEntries(flags) });
  const values = given as Record<string, string | undefined>;
  return {
    values,
    isSet: (flag: string) => flag in given,
    /** From the folder in which the user ran npm. */
    path: (flag: string) => values[flag] && resolve(process.env.INIT_CWD ?? '.', values[flag]),
  };
}
