import { Pod, type Labels } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';

/** What a Pod on the local node does. On a live Pod, null removes an instruction. */
export interface PodScript {
  readonly container?: string | null;
  readonly runFor?: string | null;
  readonly exitCode?: number | null;
  readonly readyAfter?: string | null;
  readonly stuck?: string | null;
  readonly stopAfter?: string | null;
  readonly failing?: string | null;
  readonly rejected?: string | null;
  readonly sandboxError?: string | null;
  readonly pullFor?: string | null;
  readonly pullError?: string | null;
  readonly imageUser?: string | null;
  readonly startError?: string | null;
  readonly oomAfter?: string | null;
  readonly evictAfter?: string | null;
  readonly process1?: boolean | null;
}

/** The annotations for a Pod or a Pod template. */
export function podScript(script: PodScript): Record<string, string | null> {
  const entries = Object.entries(script) as [string, PodScript[keyof PodScript]][];
  return Object.fromEntries(
    entries.flatMap(([name, value]) => {
      const key = `simulate.headway.dev/${name.replace(/[A-Z\d]/g, (letter) => `-${letter.toLowerCase()}`)}`;
      return value === undefined ? [] : [[key, value === null ? null : String(value)]];
    }),
  );
}

/** Applies a script to the Pods that exist now, and returns their names. */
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
