const LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const HOST = new RegExp(`^(?:${LABEL}(?:\\.${LABEL})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?$`);
const COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const PARTS = /^(.*?)(?::\w[\w.-]{0,127})?(?:@sha(?:256:[a-f0-9]{64}|512:[a-f0-9]{128}))?$/s;
const MAX_PATH_LENGTH = 255;

/** Why a kubelet could not parse an image's name, if it could not. */
export function imageNameError(image: string): string | undefined {
  const [first = '', ...rest] = (PARTS.exec(image)?.[1] ?? '').split('/');
  const hasHost = rest.length > 0 && HOST.test(first);
  const components = hasHost ? rest : [first, ...rest];
  const path = components.join('/');
  if (path !== path.toLowerCase()) {
    return `invalid reference format: repository name (${path}) must be lowercase`;
  }
  const isValid = path.length <= MAX_PATH_LENGTH && components.every((one) => COMPONENT.test(one));
  return isValid ? undefined : 'invalid reference format';
}
