import { delimiter } from 'node:path';
import { findProgram } from '../host.js';

const PACKAGES = {
  unshare: 'util-linux',
  nsenter: 'util-linux',
  mount: 'util-linux',
  ip: 'iproute2',
  hostname: 'hostname',
};

/** An ordinary user's PATH often lacks the folder that `ip` is in. */
export const TOOL_PATH = [process.env.PATH, '/usr/sbin', '/sbin', '/usr/bin', '/bin']
  .filter(Boolean)
  .join(delimiter);

/** Says which program that process mode needs is not installed. */
export function missingTool(): string | undefined {
  const missing = Object.entries(PACKAGES).find(([name]) => !findProgram(name, TOOL_PATH));
  return missing && `"${missing[0]}" (package ${missing[1]}) is not installed`;
}

/** The environment for these programs. It has none of the user's variables but PATH. */
export const TOOL_ENV = { PATH: TOOL_PATH };
