import { Component, type ReactNode } from 'react';
import { Empty } from './states.js';

/** Without it, an error in one view would leave the whole page blank. */
export class CrashBoundary extends Component<
  { readonly children: ReactNode },
  { readonly error?: Error }
> {
  override state: { readonly error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Empty title="This view has failed">
        Reload the page to try again. The error was: {error.message}
      </Empty>
    );
  }
}
