import { valueAt, type Stored } from './objects.js';

const REQUIREMENT = /(!?)([^\s,=!()]+)(?:(=|!=)([^,]*)| (in|notin) \(([^)]*)\))?/g;

/** Whether an object is one that a list's or a watch's query asks for. */
export function selectorOf(query: URLSearchParams, namespace: string | undefined) {
  const labels = [...(query.get('labelSelector') ?? '').matchAll(REQUIREMENT)].map(
    ([, not, key = '', sign, value, word, values]) => {
      const among = sign ? [value] : values?.split(',');
      const isNegated = not === '!' || sign === '!=' || word === 'notin';
      return ({ metadata }: Stored) => {
        const found = metadata.labels?.[key];
        return (found !== undefined && (among?.includes(found) ?? true)) !== isNegated;
      };
    },
  );
  const fields = [...(query.get('fieldSelector') ?? '').matchAll(REQUIREMENT)].map(
    ([, , path = '', , value]) =>
      (object: Stored) =>
        valueAt(object, path.split('.')) === value,
  );
  const tests = [...labels, ...fields];
  return (object: Stored) =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    tests.every((test) => test(object));
}
