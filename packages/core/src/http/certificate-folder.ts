import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UserError } from '../input/user-error.js';
import { sleep } from '../time/clock.js';
import type { Environment } from '../transport/environment.js';
import type { Server } from './server.js';

const REREAD_MS = 10_000;

/**
 * Serves a folder's `tls.crt` and `tls.key`, and then whatever replaces them, until aborted.
 * `onAuthority` is given its `ca.crt`.
 */
export async function followCertificateFolder(
  folder: string,
  server: Pick<Server, 'useCertificate'>,
  { clock, logger }: Pick<Environment, 'clock' | 'logger'>,
  signal: AbortSignal,
  onAuthority?: (pem: string) => void,
): Promise<void> {
  const load = async (): Promise<void> => {
    try {
      const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
      onAuthority?.(await read('ca.crt'));
      server.useCertificate({ cert: await read('tls.crt'), key: await read('tls.key') });
    } catch (error) {
      throw new UserError(`cannot use the certificate in ${folder}: ${messageOf(error)}`);
    }
  };
  await load();
  void (async () => {
    for (;;) {
      await sleep(clock, REREAD_MS, signal);
      if (signal.aborted) return;
      await load().catch((error: unknown) => logger.warn(messageOf(error)));
    }
  })();
}
