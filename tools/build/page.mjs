// Builds the web page into the CLI's package, which serves it from there.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { librariesOf, noticesOf, sbomOf } from './third-party.mjs';

const inPackages = (path) => fileURLToPath(new URL(`../../packages/${path}`, import.meta.url));
const manifest = JSON.parse(readFileSync(inPackages('cli/package.json'), 'utf8'));

const thirdParty = {
  name: 'third-party',
  generateBundle(_, bundle) {
    const libraries = librariesOf(Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds));
    const emit = (fileName, source) => this.emitFile({ type: 'asset', fileName, source });
    emit('THIRD-PARTY-NOTICES.txt', noticesOf(libraries));
    emit('sbom.cdx.json', sbomOf(manifest, libraries));
  },
};

// Under any other value, as in a test, Vite would bundle React's development build.
process.env.NODE_ENV = 'production';
await build({
  configFile: false,
  root: inPackages('ui/src/page'),
  logLevel: 'warn',
  plugins: [thirdParty],
  build: {
    outDir: inPackages('cli/dist/page'),
    emptyOutDir: true,
    // The page's Content-Security-Policy allows no `data:` URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Libraries say "use client" for React on a server, which the page does not use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
