import { dirname, join } from 'node:path';
import { serveUi, type UiOptions } from '@headway-k8s/ui';

/** Serves the page that is packed beside the program at `self`, and gives the link to open. */
export function servePage(
  options: Omit<UiOptions, 'pageFolder'>,
  self: string,
  signal: AbortSignal,
): Promise<string> {
  return serveUi({ ...options, pageFolder: join(dirname(self), '../page') }, signal);
}
