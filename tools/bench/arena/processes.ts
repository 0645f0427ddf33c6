import { readdirSync, readFileSync } from 'node:fs';

/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

const fieldsOf = (pid: number | string) =>
  readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');

export function cpuMsOf(pid: number) {
  const [user, system] = fieldsOf(pid).slice(11, 13).map(Number);
  return (user + system) * TICK_MS;
}

/** `VmRSS` is the resident set now, and `VmHWM` the most that it has been. */
export function mebibytesOf(pid: number, figure: 'VmRSS' | 'VmHWM' = 'VmRSS') {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${figure}:\\s*(\\d+)`).exec(status)[1]) / 1024;
}

/** The process that was given this argument. */
export function pidWith(argument: string) {
  const has = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').includes(argument);
    } catch {
      // It has ended since the listing.
      return false;
    }
  };
  return Number(readdirSync('/proc').find((name) => /^\d+$/.test(name) && has(name)));
}
