// Says which libraries a bundle holds: as licence notices for people, and as an SBOM for scanners.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const LIBRARY_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|copyright|notice)/i;

const purlOf = ({ name, version }) => `pkg:npm/${name.replace('@', '%40')}@${version}`;

/** The libraries that these files belong to. */
export function librariesOf(files) {
  const folders = files.flatMap((path) => LIBRARY_FOLDER.exec(path)?.[0] ?? []);
  const libraries = new Map();
  for (const folder of new Set(folders)) {
    const library = { ...JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')), folder };
    libraries.set(purlOf(library), library);
  }
  return [...libraries.keys()].sort().map((purl) => libraries.get(purl));
}

function noticeOf({ name, version, license, author, folder }) {
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0) {
    if (!license) throw new Error(`${name} names no licence, so it cannot be bundled`);
    texts.push(`Its package has no licence file. Author: ${author?.name ?? author ?? 'unnamed'}`);
  }
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
}

export function noticesOf(libraries) {
  const sections = [
    'The programs in this folder hold these libraries.',
    ...libraries.map(noticeOf),
  ];
  return `${sections.join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

/** CycloneDX, with no time or serial number, so that one commit always gives the same file. */
export function sbomOf(manifest, libraries) {
  const component = (type, { name, version, license }) => ({
    type,
    name,
    version,
    purl: purlOf({ name, version }),
    licenses: license && [{ expression: license }],
  });
  const sbom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: component('application', manifest) },
    components: libraries.map((library) => component('library', library)),
  };
  return `${JSON.stringify(sbom, null, 2)}\n`;
}
