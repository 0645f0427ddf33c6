import type { Container } from '@headway-k8s/core';

const SLEEP =
  /^(?:(?:\S*\/)?(?:ba)?sh -c\s+)?(?:\S*\/)?sleep\s+(?:(\d*\.?\d+)([smhd])?|inf(?:inity)?)$/;
const RAY_NODE = /\bray (?:start\b.*--block|kuberay-autoscaler)\b/s;
const SLEEP_UNITS: Partial<Record<string, number>> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

/** How long a container runs whose command is a Ray node's, or `sleep N` directly or through a shell. */
export function runTimeOf({ command = [], args = [] }: Container): number | undefined {
  const line = [...command, ...args].join(' ').trim();
  if (RAY_NODE.test(line)) return Infinity;
  const match = SLEEP.exec(line);
  if (!match) return undefined;
  const [, count = Infinity, unit = 's'] = match;
  return Number(count) * (SLEEP_UNITS[unit] ?? 0);
}
