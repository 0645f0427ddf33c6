import { lazy, Suspense, useEffect, useRef, useState } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import type { Session } from '../protocol.js';
import { setClusterTime } from './data/clock.js';
import { ALL, useParam, viewLink } from './data/links.js';
import { useReply } from './data/use-reply.js';
import { Header } from './header.js';
import { JobView } from './job/job-view.js';
import { JobsView } from './jobs/jobs-view.js';
import { NodesView } from './nodes/nodes-view.js';
import { CrashBoundary } from './parts/crash-boundary.js';
import { Answered, Empty, Loading } from './parts/states.js';
import { View } from './parts/view.js';
import { QueuesView } from './queues/queues-view.js';

/** Only this view needs the chart library. */
const UsageView = lazy(() => import('./usage/usage-view.js'));

/** The namespace in the URL. A view that has none, such as Nodes, keeps the last one. */
function useNamespace(session: Session | undefined): string {
  const [inUrl] = useParam('namespace');
  const [last, setLast] = useState(inUrl);
  if (inUrl && inUrl !== last) setLast(inUrl);
  return inUrl || last || session?.namespace || ALL;
}

function Views({ namespace }: { readonly namespace: string }) {
  return (
    <Switch>
      <Route path="/">
        <Redirect to={viewLink('/jobs', namespace)} replace />
      </Route>
      <Route path="/jobs">
        <JobsView namespace={namespace} />
      </Route>
      <Route path="/jobs/:namespace/:kind/:name/:tab?">
        {({ namespace: own, kind, name, tab }) => (
          <JobView job={{ namespace: own, kind, name }} tab={tab} listed={namespace} />
        )}
      </Route>
      <Route path="/queues">
        <QueuesView namespace={namespace} />
      </Route>
      <Route path="/nodes">
        <NodesView />
      </Route>
      <Route path="/usage">
        <Suspense fallback={<Loading />}>
          <UsageView namespace={namespace} />
        </Suspense>
      </Route>
      <Route>
        <View title="Not found">
          <Empty title="There is no such page">
            <Link href="/">Go to the jobs</Link>
          </Empty>
        </View>
      </Route>
    </Switch>
  );
}

export function App() {
  const answer = useReply('session', {}, ({ problem }) => (problem ? 3000 : 300_000));
  const session = answer.data;
  const namespace = useNamespace(session);
  useEffect(() => {
    if (session && answer.at) setClusterTime(session.now, answer.at);
  }, [session, answer.at]);

  // As after a page load, a new view is read from its top. A job's tabs are one view.
  const main = useRef<HTMLElement>(null);
  const view = useLocation()[0].split('/', 5).join('/');
  const shown = useRef(view);
  useEffect(() => {
    if (shown.current !== view && shown.current !== '/') {
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    shown.current = view;
  }, [view]);

  return (
    <>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <Header session={session} namespace={namespace} />
      <main id="main" ref={main} tabIndex={-1}>
        {session ? (
          <CrashBoundary key={view}>
            <Views namespace={namespace} />
          </CrashBoundary>
        ) : (
          <View title="Headway" isTitleHidden>
            <Answered answer={answer}>{() => null}</Answered>
          </View>
        )}
      </main>
    </>
  );
}
