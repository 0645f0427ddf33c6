import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Secret, type ObjectName } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';

/** Where a peer serves its certificate from, unless it is told of another folder. */
export const certificatesUnder = (temporary: string) =>
  join(temporary, 'k8s-webhook-server', 'serving-certs');

export const hasCertificate = (folder: string) => existsSync(join(folder, 'tls.crt'));

/** A peer puts its certificate in a Secret, and waits for a kubelet to mount that. */
export async function mountCertificate(client: ApiClient, secret: ObjectName, folder: string) {
  const data = await eventually(async () => {
    const { data } = await client.get(Secret, secret);
    if (!data?.['tls.crt']) throw new Error(`Secret ${secret.name} has no certificate`);
    return data;
  });
  mkdirSync(folder, { recursive: true });
  // The certificate comes last, as it is what the peer waits for.
  for (const file of ['tls.key', 'tls.crt'])
    writeFileSync(join(folder, file), Buffer.from(data[file], 'base64'), { mode: 0o600 });
}

/** JobSet and Training wait for a file at a fixed path, and then serve the one in their own folder. */
export function announceMount() {
  const folder = certificatesUnder('/tmp');
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, 'tls.crt'), '');
}
