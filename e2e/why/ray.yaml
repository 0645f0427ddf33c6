apiVersion: config.ray.io/v1alpha1
kind: Configuration
defaultContainerEnvs:
  - { name: LICENCE_KEY, value: not-for-the-lease }
