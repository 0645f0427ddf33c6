// Lays out what an operator's image adds to its base: `image-files.mjs <operator> <folder>`.
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

const [operator, root] = process.argv.slice(2);
const bin = `../../packages/${operator}-operator/dist/bin`;
const files = {
  'operator.mjs': `${bin}/headway-${operator}-operator.js`,
  'THIRD-PARTY-NOTICES.txt': `${bin}/THIRD-PARTY-NOTICES.txt`,
  'sbom.cdx.json': `${bin}/sbom.cdx.json`,
  LICENSE: '../../LICENSE',
};

mkdirSync(join(root, 'app'), { recursive: true });
for (const [name, source] of Object.entries(files)) {
  copyFileSync(new URL(source, import.meta.url), join(root, 'app', name));
}
