import js from '@eslint/js';
import { createProjectGraphAsync } from '@nx/devkit';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// Without a graph on disk, the boundary rule checks nothing.
await createProjectGraphAsync();

const TESTS = ['**/*.test.ts', '**/*.fixture.ts'];

const MAY_IMPORT = {
  core: [],
  api: ['core'],
  jobs: ['core', 'api'],
  operator: ['core', 'api', 'jobs'],
  cluster: ['core', 'api'],
  testing: ['core', 'api', 'cluster'],
  inspect: ['core', 'api', 'jobs', 'operator'],
  ui: ['core', 'jobs', 'inspect'],
  cli: ['core', 'api', 'jobs', 'cluster', 'inspect', 'ui'],
  deploy: ['core', 'api', 'jobs', 'operator'],
  e2e: ['core', 'api', 'jobs', 'cluster', 'operator', 'inspect', 'cli', 'testing', 'deploy'],
};

const USE_THE_VIEW = 'A decision sees the world only through its view.';
const IMPURE_GLOBALS = [
  'crypto',
  'fetch',
  'globalThis',
  'performance',
  'process',
  'setImmediate',
  'setInterval',
  'setTimeout',
];
const IMPURE_SYNTAX = [
  'NewExpression[callee.name="Date"][arguments.length=0]',
  'CallExpression[callee.name="Date"]',
  'MemberExpression[object.name="Date"][property.name="now"]',
  'MemberExpression[object.name="Math"][property.name="random"]',
  ':function[async=true]',
  'ImportExpression',
];

const ONE_AT_A_TIME = {
  selector:
    'VariableDeclarator[id.type="ArrayPattern"] > ArrayExpression.init:not(:has(> SpreadElement))',
  message: 'Declare one variable at a time.',
};

/** A later block replaces this rule's list, so each block repeats `ONE_AT_A_TIME`. */
const restricted = (impure) => [
  'error',
  ONE_AT_A_TIME,
  ...impure.map((selector) => ({ selector, message: USE_THE_VIEW })),
];

/** Of Node's modules, a decision may import only these names, and any in `more`. */
function pureImports(more = {}) {
  const allowed = {
    'node:crypto': ['createECDH', 'createHash', 'createPrivateKey'],
    'node:util': ['isDeepStrictEqual'],
    ...more,
  };
  const paths = Object.entries(allowed).map(([name, allowImportNames]) => ({
    name,
    allowImportNames,
    message: USE_THE_VIEW,
  }));
  const patterns = [`^(?!(${Object.keys(allowed).join('|')})$)node:`, '^@headway-k8s/core/'];
  return [
    'error',
    { paths, patterns: patterns.map((regex) => ({ regex, message: USE_THE_VIEW })) },
  ];
}

export default defineConfig(
  { ignores: ['**/dist/', '.nx/'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    plugins: { '@nx': nx },
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
    rules: {
      eqeqeq: 'error',
      'no-restricted-syntax': restricted([]),
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['packages/**', 'deploy/**', 'e2e/**'],
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        {
          // Some tests run the programs in tools/, which is no Nx project.
          allow: ['../../tools/**'],
          depConstraints: Object.entries(MAY_IMPORT).map(([sourceTag, tags]) => ({
            sourceTag,
            onlyDependOnLibsWithTags: tags,
          })),
        },
      ],
    },
  },
  {
    files: ['packages/*/src/**/*.{ts,tsx}', 'deploy/src/**/*.ts'],
    ignores: TESTS,
    extends: [ts.configs.strictTypeChecked],
    languageOptions: {
      // One program for all packages, as a program for each would check core again and again.
      parserOptions: { project: 'tsconfig.lint.json', tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-invalid-void-type': ['error', { allowAsThisParameter: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: [
      'packages/*-operator/src/**/*.ts',
      'packages/{api,jobs}/src/**/*.ts',
      'packages/core/src/{decision,objects}/**/*.ts',
      'packages/core/src/features/{pods,stalls}/**/*.ts',
      'packages/core/src/input/{bounded-yaml,documents,duration,positions,user-error}.ts',
    ],
    ignores: [...TESTS, '**/src/bin/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        ...IMPURE_GLOBALS.map((name) => ({ name, message: USE_THE_VIEW })),
      ],
      'no-restricted-syntax': restricted(IMPURE_SYNTAX),
      'no-restricted-imports': pureImports(),
    },
  },
  {
    // A source awaits the calls that the runtime makes for it, and still has no other way out.
    files: ['packages/{core,*-operator}/src/**/*.source.ts'],
    rules: {
      'no-restricted-imports': pureImports({ 'node:vm': ['createContext', 'Script'] }),
      'no-restricted-syntax': restricted(
        IMPURE_SYNTAX.filter((selector) => !selector.includes('async')),
      ),
    },
  },
);
