import { errorIf, type FieldError, type OperatorSettings } from '@headway-k8s/core';

/** Reads the last value that each flag was given, and adds what is wrong with it to `errors`. */
export function flagReader(flags: OperatorSettings['flags'], errors: FieldError[]) {
  const valueOf = (flag: string) => flags[flag]?.findLast(Boolean);
  const isOn = (flag: string, otherwise: boolean): boolean => {
    const value = valueOf(flag)?.toLowerCase() ?? String(otherwise);
    errors.push(...errorIf(!/^(true|false)$/.test(value), `--${flag}`, 'must be true or false'));
    return value === 'true';
  };
  return { valueOf, isOn };
}
