import { INCIDENTS } from './plan.js';

/**
 * One line for each incident's tests that were skipped, renamed or removed. `files` gives the
 * results of each file that ran; unless the run was `whole`, other files are not asked for.
 */
export function unprovedIncidents(files, { whole }) {
  return Object.entries(INCIDENTS).flatMap(([incident, proofs]) =>
    proofs.flatMap(({ file, words, count }) => {
      if (!whole && !files.has(file)) return [];
      const named = (files.get(file) ?? []).filter(({ fullName }) => fullName.includes(words));
      const ran = named.filter(({ status }) => status === 'passed' || status === 'failed');
      const due = Math.max(count, named.length);
      return ran.length < due
        ? [`${incident}: ${ran.length} of ${due} tests with "${words}" ran in ${file}`]
        : [];
    }),
  );
}
