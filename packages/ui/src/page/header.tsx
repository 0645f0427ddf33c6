import { Link, useLocation } from 'wouter';
import type { Session } from '../protocol.js';
import { ALL, useParam, viewLink } from './data/links.js';
import { Select } from './parts/select.js';

const VIEWS = [
  { path: '/jobs', title: 'Jobs', isNamespaced: true },
  { path: '/queues', title: 'Queues', isNamespaced: true },
  { path: '/nodes', title: 'Nodes', isNamespaced: false },
  { path: '/usage', title: 'GPU-hours', isNamespaced: true },
];

interface Props {
  readonly session?: Session;
  readonly namespace: string;
}

/** Someone who may not list namespaces types the name of theirs. */
function NamespacePicker({ session, namespace }: Required<Props>) {
  const [, choose] = useParam('namespace', { isStep: true });
  if (session.namespaces) {
    const names = new Set([...(session.mayListAll ? [ALL] : []), ...session.namespaces, namespace]);
    const options = [...names].map((name) => [name, name === ALL ? 'All' : name] as const);
    return <Select label="Namespace" value={namespace} options={options} onChange={choose} />;
  }
  return (
    <form action={(form) => choose((form.get('namespace') as string).trim() || ALL)}>
      <label className="field">
        Namespace
        <input
          key={namespace}
          name="namespace"
          defaultValue={namespace === ALL ? '' : namespace}
          placeholder="All"
          size={14}
          autoCapitalize="none"
          spellCheck={false}
        />
      </label>
    </form>
  );
}

export function Header({ session, namespace }: Props) {
  const [location] = useLocation();
  const hasPicker = VIEWS.some(({ path, isNamespaced }) => isNamespaced && path === location);
  return (
    <header className="top">
      <span className="brand">Headway</span>
      {session && (
        <>
          <nav aria-label="Views" className="tabs">
            {VIEWS.map(({ path, title, isNamespaced }) => (
              <Link
                key={path}
                href={isNamespaced ? viewLink(path, namespace) : path}
                aria-current={location.startsWith(path) ? 'page' : undefined}
              >
                {title}
              </Link>
            ))}
          </nav>
          {hasPicker && <NamespacePicker session={session} namespace={namespace} />}
          <span className="user" title={session.user}>
            {session.user}
          </span>
        </>
      )}
    </header>
  );
}
