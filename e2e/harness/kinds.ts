/** What the tests call a kind. The two MPIJobs differ only in their version. */
export const kindNameOf = ({ apiVersion, kind }) =>
  apiVersion === 'kubeflow.org/v2beta1' ? 'MPIJobV2' : kind;
