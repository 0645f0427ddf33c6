// The questions about identity and access that the API server answers on a create.
import type {
  V1SelfSubjectAccessReview,
  V1SubjectAccessReview,
  V1TokenReview,
} from '@kubernetes/client-node';
import { builtIn, type Stored } from '../objects/built-in-kinds.js';

export const TOKEN_REVIEW = builtIn<Stored<V1TokenReview>>(
  'authentication.k8s.io',
  'TokenReview',
  'tokenreviews',
  'Cluster',
);
export const ACCESS_REVIEW = builtIn<Stored<V1SubjectAccessReview>>(
  'authorization.k8s.io',
  'SubjectAccessReview',
  'subjectaccessreviews',
  'Cluster',
);
export const SELF_ACCESS_REVIEW = builtIn<Stored<V1SelfSubjectAccessReview>>(
  'authorization.k8s.io',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
  'Cluster',
);
