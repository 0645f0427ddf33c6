import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** A chart takes each flag under its own name alone. */
const OWN_NAMES: Record<string, string> = { 'reconcile-concurrency': 'controller-threads' };

/** The values that have a chart start its operator with these arguments. Helm refuses any it cannot. */
export function chartValues(args: string[]) {
  const values = { flags: {}, featureGates: {}, config: undefined };
  for (let index = 0; index < args.length; index++) {
    const [, flag, joined] = /^--([^=]+)(?:=(.*))?$/s.exec(args[index])!;
    const isSwitch = args[index + 1]?.startsWith('--') ?? true;
    const value = joined ?? (isSwitch ? 'true' : args[++index]);
    if (flag === 'config') {
      const { apiVersion, kind, featureGates, ...fields } = parse(readFileSync(value, 'utf8'));
      values.config = fields;
      Object.assign(values.featureGates, featureGates);
    } else if (flag === 'feature-gates') {
      for (const [gate, isOn] of value.split(',').map((pair) => pair.split('='))) {
        values.featureGates[gate] = isOn === 'true';
      }
    } else {
      values.flags[OWN_NAMES[flag] ?? flag] = { true: true, false: false }[value] ?? value;
    }
  }
  return values;
}
