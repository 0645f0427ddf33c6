import { readdirSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { namespacesWork } from '../cluster/namespaces.fixture.js';
import { cleanUp, root, scratch, start } from './headway.fixture.js';

afterAll(cleanUp);

test('npm start takes two JobSets through a queue with room for one', async () => {
  const env = { TMPDIR: scratch, KUBECONFIG: '/not/to/be/used' };
  const { code, stdout, stderr } = await start('npm', ['start'], { cwd: root, env }).ended;
  expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout, stderr });

  const story = [
    'Starting the operators: jobset, queue…',
    'JobSet second: waiting in queue team: .*quota',
    'JobSet first: completed',
    'JobSet second: admitted',
    namespacesWork ? 'second-workers-1-3-\\w+ \\| working as second-workers-1-3' : '',
    'JobSet second: completed',
    'JobSet second: cleaned up',
    '2 of 2 jobs succeeded',
  ];
  expect(stdout).toMatch(new RegExp(story.join('[^]*')));
  expect(stdout).toContain('JobSet first: cleaned up');
  if (namespacesWork) expect(stdout.match(/ \| (working|driving) as /g)).toHaveLength(18);
  else expect(stdout).toContain('Simulating them instead');
  expect(readdirSync(scratch).filter((name) => name.startsWith('headway-'))).toEqual([]);
}, 240_000);
