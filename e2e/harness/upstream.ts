import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readDocuments } from '@headway-k8s/core/internal';

/** Upstream's CRDs for one operator, if HEADWAY_UPSTREAM names a folder that has them under `crds/`. */
export async function upstreamCrds(part: string, upstream = process.env.HEADWAY_UPSTREAM) {
  if (!upstream) return undefined;
  const folder = join(upstream, 'crds', part);
  const files = readdirSync(folder).map((file) => readDocuments(join(folder, file)));
  return (await Promise.all(files)).flat().map(({ value }) => value);
}
