import { Pod, type Labels } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';

/** What a simulated Pod does. On a live Pod, null takes an instruction back. */
export interface PodScript {
  readonly container?: string | null;
  readonly runFor?: string | null;
  readonly exitCode?: number | null;
  readonly readyAfter?: string | null;
  readonly stuck?: string | null;
  readonly stopAfter?: string | null;
}

/** The annotations for a Pod or a Pod template. */
export function podScript(script: PodScript): Record<string, string | null> {
  const entries = Object.entries(script) as [string, PodScript[keyof PodScript]][];
  return Object.fromEntries(
    entries.flatMap(([name, value]) => {
      const key = `simulate.headway.dev/${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
      return value === undefined ? [] : [[key, value === null ? null : String(value)]];
    }),
  );
}

/** Scripts the Pods that exist now, and gives their names. */
export async function scriptPods(
  client: ApiClient,
  { namespace, labels }: { readonly namespace: string; readonly labels?: Labels },
  script: PodScript,
): Promise<string[]> {
  const { items } = await client.list(Pod, { namespace, labels: { matchLabels: labels } });
  const change = { metadata: { annotations: podScript(script) } };
  await Promise.all(
    items.map(({ metadata }) =>
      client.patch(Pod, metadata, change).catch((error: unknown) => {
        if (!hasCode(error, 404)) throw error;
      }),
    ),
  );
  return items.map(({ metadata }) => metadata.name);
}
