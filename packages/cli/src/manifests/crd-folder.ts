import { CustomResourceDefinition } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { manifestFilesIn } from './folder.js';
import { readManifests, titleOf } from './read.js';

/** The CRDs in a folder and its subfolders. */
export async function readCrdFolder(folder: string): Promise<object[]> {
  const files = await manifestFilesIn(folder).catch((error: unknown) => {
    throw new UserError(`--crds: cannot read the folder ${folder}: ${messageOf(error)}`);
  });
  if (files.length === 0) throw new UserError(`--crds: ${folder} holds no YAML or JSON file.`);

  const places = new Map<string, string>();
  return (await readManifests(files)).map(({ object, place }) => {
    const title = titleOf(object);
    if (object.kind !== CustomResourceDefinition.kind) {
      throw new UserError(`${place}: --crds takes only CRDs, and this is ${title}`);
    }
    const earlier = places.get(title);
    if (earlier) throw new UserError(`${place}: ${title} is also at ${earlier}`);
    places.set(title, place);
    return object;
  });
}
