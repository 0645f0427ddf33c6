import { ONE, filterAmounts, parseQuantity, sumAmounts, type Amounts } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';

/** What one Pod's requests count as against quota, by the `resources` settings. */
export function transform(
  requests: Amounts,
  { excludeResourcePrefixes, transformations }: QueueSettings['resources'],
): Amounts {
  const inputs = filterAmounts(
    requests,
    (name) => !excludeResourcePrefixes.some((p) => name.startsWith(p)),
  );
  const applying = transformations.filter(({ input }) => inputs.has(input));

  // Products stay unscaled until all are added up, so that rounding happens once.
  const products = sumAmounts(
    applying.map(({ input, multiplyBy = '', outputs = {} }) => {
      const base = (inputs.get(input) ?? 0n) * (inputs.get(multiplyBy) ?? ONE);
      const factors = Object.entries(outputs);
      return new Map(factors.map(([name, factor]) => [name, base * (parseQuantity(factor) ?? 0n)]));
    }),
  );
  const scale = ONE * ONE;
  const generated = new Map(
    [...products].map(([name, total]) => [name, total > 0n ? (total + scale - 1n) / scale : 0n]),
  );
  const isReplaced = (name: string) =>
    applying.some(({ input, strategy }) => input === name && strategy === 'Replace');
  return sumAmounts([filterAmounts(inputs, (name) => !isReplaced(name)), generated]);
}
