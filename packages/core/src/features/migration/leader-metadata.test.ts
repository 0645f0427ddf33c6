import { expect, test } from '@jest/globals';
import { leaseMetadataOf, leaderMetadataOf } from './leader-metadata.js';

const leaseOf = (fields, holderIdentity = 'a') => ({
  spec: { holderIdentity },
  metadata: leaseMetadataOf(
    'task',
    { holder: 'a', version: '1.0.0' },
    { ownNamespace: 'own', featureGates: {}, flags: { open: ['1'], secret: ['2'] }, fields },
    [{ publishes: ['open', 'shown'] }],
  ),
});

test('only what a controller publishes is told', () => {
  const { flags, fields } = leaderMetadataOf(leaseOf({ shown: 1, token: 2 })).settings;
  expect([flags, fields]).toEqual([{ open: ['1'] }, { shown: 1 }]);
});

test('settings that are too long are left out, and the version stays', () => {
  const lease = leaseOf({ shown: 'x'.repeat(300_000) });
  expect(leaderMetadataOf(lease)).toEqual({ format: 1, holder: 'a', version: '1.0.0' });
});

test('it counts for its holder, or once the Lease is given up, and for nobody else', () => {
  const versions = ['a', '', 'b'].map((holder) => leaderMetadataOf(leaseOf({}, holder))?.version);
  expect(versions).toEqual(['1.0.0', '1.0.0', undefined]);
});

test.each(['{', 'null', '{"format":2,"holder":"a"}'])('%s is unreadable', (text) => {
  const lease = { ...leaseOf({}), metadata: { annotations: { 'headway.dev/leader': text } } };
  expect(leaderMetadataOf(lease)).toBe('unreadable');
});
