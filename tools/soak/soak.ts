import { mkdtempSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { OPERATORS } from './fleet.js';
import { QUOTA } from './flow.js';
import { judgeHeaps, MAX_GROWTH_MIB } from './heap.js';
import { runStorm } from './storm.js';

function printCounts(title: string, counts: Record<string, number>) {
  console.log(`\n${title}`);
  for (const [name, count] of Object.entries(counts)) {
    const words = name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
    console.log(String(count).padStart(6), words);
  }
}

/** Prints a long storm and its figures, and says whether it passed. */
export async function soak({ seed, minutes }: { seed: number; minutes: number }) {
  const stateDirectory = mkdtempSync(join(tmpdir(), 'headway-soak-'));
  console.log(`Seed ${seed}, for ${minutes} minutes. Logs: ${join(stateDirectory, 'logs')}`);
  const storm = await runStorm({ seed, minutes, stateDirectory, onEvent: console.log });
  writeFileSync(join(stateDirectory, 'logs', 'heaps.json'), JSON.stringify(storm.heaps));
  const heaps = judgeHeaps(storm.heaps, OPERATORS);

  printCounts('Faults', storm.faults);
  printCounts('Jobs', storm.jobs);
  console.log(`\nHeap after GC, in MiB: the floor of each quarter, and the last less the second`);
  for (const { process, isLeading, minutes, floors, growth } of heaps.trends) {
    const role = `${isLeading ? 'leader' : 'standby'} over ${minutes.toFixed(1)} min`;
    const figures = [...floors, growth].map((one) => one.toFixed(2).padStart(7)).join('');
    console.log(`  ${process.padEnd(20)}${role.padEnd(22)}${figures}`);
  }
  console.log(`
Allowed growth: ${MAX_GROWTH_MIB} MiB
Slowest job, from its creation to its end: ${Math.round(storm.slowestMs / 1000)} s
Most quota reserved: ${storm.mostQuotaUsed} of ${QUOTA} CPUs
Missed wake-ups: ${storm.missedWakeups}, in ${storm.lives} processes
Machine: ${cpus().length} cores of ${cpus()[0]?.model}, 15-minute load ${loadavg()[2].toFixed(1)}
`);
  const violations = [...storm.violations, ...heaps.violations];
  console.log(violations.length > 0 ? `FAILED\n${violations.join('\n')}` : 'Passed');
  return violations.length === 0;
}
