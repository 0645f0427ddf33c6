import { errorIf } from '@headway-k8s/core';
import { base64, gpusIn, subdomainOf, trainerAmong, trainerOf } from './policy.js';
import { curveCertificate } from './curve-certificate.js';
import { entrypointScript, FLUX_ROOT, INSTALL_SCRIPT } from './flux-scripts.js';
import type { Policy, PolicyContext } from './policy.js';
import { mountVolume } from './volumes.js';

const INSTALLER = 'flux-installer';
const INSTALLER_IMAGE = 'ghcr.io/converged-computing/flux-view-ubuntu:tag-jammy';
const SCRIPTS = '/etc/flux-config';

const configMapName = ({ name }: PolicyContext) => `${name}-flux-entrypoint`;
const secretName = ({ name }: PolicyContext) => `${name}-flux-curve`;

export const flux: Policy = {
  field: 'flux',
  takesNumProcPerNode: true,

  runtimeErrors({ template }) {
    const pod = trainerAmong(template.spec.replicatedJobs)?.template.spec.template.spec;
    return errorIf(
      pod?.initContainers?.some(({ name }) => name === INSTALLER),
      'spec.template.spec.replicatedJobs',
      `may have no init container ${INSTALLER}, as the flux policy adds it`,
    );
  },

  apply(context) {
    const trainer = trainerOf(context);
    if (!trainer) return;
    const { replicated, container } = trainer;
    const { command = [], args = [], env = [] } = container;
    container.command = ['/bin/bash', `${SCRIPTS}/entrypoint.sh`, ...command, ...args];
    delete container.args;

    const scripts = configMapName(context);
    const shared = { mountPath: FLUX_ROOT };
    const ofScripts = { mountPath: SCRIPTS, readOnly: true };
    mountVolume(
      replicated,
      { name: 'spack-install', emptyDir: {} },
      { mountPath: '/opt/software' },
    );
    mountVolume(replicated, { name: 'flux-install', emptyDir: {} }, shared);
    const configMap = { name: scripts, defaultMode: 0o755 };
    mountVolume(replicated, { name: scripts, configMap }, ofScripts);
    if (!container.volumeMounts?.some(({ mountPath }) => mountPath === '/dev/shm')) {
      const emptyDir = { medium: 'Memory' };
      mountVolume(replicated, { name: 'shared-memory', emptyDir }, { mountPath: '/dev/shm' });
    }
    const secret = { secretName: secretName(context), defaultMode: 0o400 };
    mountVolume(
      replicated,
      { name: 'flux-curve', secret },
      { mountPath: '/curve', readOnly: true },
    );

    (replicated.template.spec.template.spec.initContainers ??= []).push({
      name: INSTALLER,
      image: env.findLast(({ name }) => name === 'FLUX_VIEW_IMAGE')?.value ?? INSTALLER_IMAGE,
      command: ['/bin/bash', `${SCRIPTS}/init.sh`],
      volumeMounts: [
        { name: 'flux-install', ...shared },
        { name: scripts, ...ofScripts },
      ],
    });
  },

  configMap(context) {
    const { name, spec, runtime } = context;
    const trainer = trainerOf(context);
    const entrypoint = entrypointScript({
      hostPrefix: `${name}-${trainer?.replicated.name ?? ''}-0-`,
      subdomain: subdomainOf(context),
      nodes: trainer?.nodes ?? 1,
      tasksPerNode: spec.trainer?.numProcPerNode ?? runtime.mlPolicy?.flux?.numProcPerNode ?? 1,
      gpusPerNode: gpusIn(trainer?.container),
    });
    const data = { 'init.sh': INSTALL_SCRIPT, 'entrypoint.sh': entrypoint };
    return { name: configMapName(context), data };
  },

  secret: (context) => ({
    name: secretName(context),
    content: (seed) => ({ data: { 'curve.cert': base64(curveCertificate(context.name, seed)) } }),
  }),
};
