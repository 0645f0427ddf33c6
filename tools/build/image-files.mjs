// Lays out what an image adds to its base: `image-files.mjs <operator, or ui> <folder>`.
import { cpSync } from 'node:fs';
import { join } from 'node:path';

const [name, root] = process.argv.slice(2);
const dist = `../../packages/${name === 'ui' ? 'cli' : `${name}-operator`}/dist`;
const files = {
  ...(name === 'ui'
    ? { 'bin/headway.mjs': `${dist}/bin/headway.js`, page: `${dist}/page` }
    : { 'operator.mjs': `${dist}/bin/headway-${name}-operator.js` }),
  'THIRD-PARTY-NOTICES.txt': `${dist}/bin/THIRD-PARTY-NOTICES.txt`,
  'sbom.cdx.json': `${dist}/bin/sbom.cdx.json`,
  LICENSE: '../../LICENSE',
};

for (const [path, source] of Object.entries(files)) {
  cpSync(new URL(source, import.meta.url), join(root, 'app', path), { recursive: true });
}
