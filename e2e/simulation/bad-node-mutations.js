// The rule for suspect Nodes, weakened or stiffened, to show that the scenario's checks can fail.
const edit = (name, file, from, to) => ({
  name,
  edits: [{ file: `queue-operator/src/suspects/${file}`, from, to }],
});

export const BAD_NODE_MUTATIONS = [
  edit('Every tenant is believed', 'verdict.ts', '[undefined, ...tenants]', '[undefined]'),
  edit(
    'A job need not do well elsewhere',
    'verdict.ts',
    'open.filter(({ retry }) => retry?.didWell)',
    'open',
  ),
  edit(
    'Failures at one time count separately',
    'verdict.ts',
    'if (timeOf(failure.startedAt) <= recoveredAt) return false;',
    '',
  ),
  edit(
    'An outage is not looked for',
    'review.ts',
    'tenants.size >= 2) return true',
    'false) return true',
  ),
  edit('Twice the evidence is needed', 'verdict.ts', '>= needed', '>= 2 * needed'),
  edit('The share is not kept', 'avoidance.ts', 'settings.maxAvoidedPercent', '100'),
];
