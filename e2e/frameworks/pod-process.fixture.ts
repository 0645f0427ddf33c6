import { readdirSync, readFileSync } from 'node:fs';

function readOrEmpty(path: string) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The variable by which `machinePidOf` knows a Pod's processes. */
export const POD_MARK = { name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } };

/** The id on this machine of the process that has `pidInPod` in its container. */
export function machinePidOf({ metadata }, pidInPod: number) {
  const found = readdirSync('/proc').filter((pid) => {
    const ids = /^NSpid:(.*)$/m
      .exec(readOrEmpty(`/proc/${pid}/status`))?.[1]
      .trim()
      .split(/\s+/);
    if (ids?.[0] !== pid || Number(ids.at(-1)) !== pidInPod) return false;
    const variables = readOrEmpty(`/proc/${pid}/environ`).split('\0');
    return variables.includes(`${POD_MARK.name}=${metadata.uid}`);
  });
  if (found.length !== 1) {
    throw new Error(`${found.length} processes have the id ${pidInPod} in ${metadata.name}`);
  }
  return Number(found[0]);
}
