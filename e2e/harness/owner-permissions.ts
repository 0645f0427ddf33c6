import { isLocal } from './backend.js';

/**
 * For a world whose API server, like OpenShift's, checks the rights of whoever writes an owner
 * reference. It takes up to 30 s to learn of an owner's kind, so those CRDs must come with the world.
 */
export const ENFORCING_OWNER_PERMISSIONS = isLocal && {
  flags: { 'kube-apiserver': ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'] },
};
