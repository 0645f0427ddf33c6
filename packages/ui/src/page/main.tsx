import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { takeKeyFromLink } from './data/request.js';

takeKeyFromLink();
// Pasting a new link into this tab changes only its fragment, which loads nothing.
addEventListener('hashchange', () => {
  if (takeKeyFromLink()) location.reload();
});

// The server may be on loopback, which is there even when the browser says that it is offline.
const always = { networkMode: 'always' } as const;
const queries = new QueryClient({ defaultOptions: { queries: always, mutations: always } });

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
