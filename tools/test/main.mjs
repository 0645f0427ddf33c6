// Jest, with the flags that choose a suite and a cluster. Workers get them as variables.
const VARIABLES = {
  '--suite': 'HEADWAY_TEST_SUITE',
  '--backend': 'HEADWAY_TEST_BACKEND',
  '--kubeconfig': 'HEADWAY_TEST_KUBECONFIG',
  '--host-address': 'HEADWAY_TEST_HOST_ADDRESS',
  '--images': 'HEADWAY_TEST_IMAGES',
};

function refuse(message) {
  console.error(`headway: ${message}`);
  process.exit(1);
}

const forJest = [];
for (const words = process.argv.slice(2); words.length > 0;) {
  const word = words.shift();
  const [, flag, joined] = /^(--[a-z-]+)(?:=(.*))?$/s.exec(word) ?? [];
  if (!VARIABLES[flag]) {
    forJest.push(word);
    continue;
  }
  const value = joined ?? words.shift();
  if (!value) refuse(`${flag} needs a value.`);
  process.env[VARIABLES[flag]] = value;
}

const { backend, TAKES } = await import('../../e2e/backends/plan.js');
if (!Object.hasOwn(TAKES, backend)) {
  refuse(`--backend must be one of ${Object.keys(TAKES).join(', ')}, not "${backend}".`);
}
const given = Object.keys(VARIABLES).filter((flag) => process.env[VARIABLES[flag]]);
const unusable = given.find((flag) => !['--suite', '--backend', ...TAKES[backend]].includes(flag));
if (unusable) refuse(`${unusable} cannot be used with the ${backend} backend.`);
const needsName =
  backend === 'existing' ? '--backend existing' : given.includes('--images') && '--images';
if (needsName && !given.includes('--kubeconfig')) {
  refuse(`${needsName} needs --kubeconfig. Neither $KUBECONFIG nor ~/.kube/config is ever taken.`);
}

process.env.NODE_ENV ??= 'test';
const { run } = await import('jest');
await run(forJest);
