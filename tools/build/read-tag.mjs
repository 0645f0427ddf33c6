// Checks a release tag against the checkout, and prints the release workflow's outputs.
import { readdirSync, readFileSync } from 'node:fs';

const [tag = '', owner = ''] = process.argv.slice(2);
const packages = new URL('../../packages/', import.meta.url);

function refuse(reason) {
  console.error(`The tag ${JSON.stringify(tag)} ${reason}.`);
  process.exit(1);
}

const names = readdirSync(packages);
const name = names.find((name) => tag.startsWith(`${name}@`));
if (!name) refuse(`must be <package>@<version>, for one of ${names.join(', ')}`);
const { version } = JSON.parse(readFileSync(new URL(`${name}/package.json`, packages), 'utf8'));
if (tag !== `${name}@${version}`) refuse(`is on a commit where ${name} is at ${version}`);

const outputs = {
  folder: `packages/${name}`,
  version,
  channel: version.includes('-') ? 'next' : 'latest',
  operator: /^(.+)-operator$/.exec(name)?.[1] ?? '',
  // An image's name may hold no capitals.
  registry: `ghcr.io/${owner.toLowerCase()}`,
};
for (const [key, value] of Object.entries(outputs)) console.log(`${key}=${value}`);
