import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { projectFor, root, run, SLOW } from '../packages/npm.fixture.js';

const guide = readFileSync(join(root, 'docs/writing-an-operator.md'), 'utf8');
const blocks = [...guide.matchAll(/^(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)^```/gms)].map(
  ([, file, language, text]) => ({ file, language, text }),
);

export function guideScenarios(tarballs) {
  test(
    'compiles and passes its own test, as it is written',
    async () => {
      const project = projectFor(tarballs, ['core', 'cluster']);
      let output = '';
      for (const { file, language, text } of blocks) {
        if (file) {
          mkdirSync(dirname(join(project, file)), { recursive: true });
          writeFileSync(join(project, file), text);
          continue;
        }
        expect(language).toBe('sh');
        const script = text.replace(/@headway-k8s\/(\S+)/g, (_, name) => `"$TARBALL_${name}"`);
        output = await run(project, ['sh', '-ec', script], {
          TARBALL_core: tarballs.core.path,
          TARBALL_cluster: tarballs.cluster.path,
          npm_config_ignore_scripts: 'true',
        });
      }
      expect(output).toMatch(/ pass 1\n/);
    },
    SLOW,
  );
}
