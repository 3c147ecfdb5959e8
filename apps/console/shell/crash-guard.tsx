import { Button } from '@mantine/core';
import { Component, type ReactNode } from 'react';
import { Notice } from '../parts/notice.js';

/** Mostly this catches a part of the console that is gone since Pawl was upgraded. */
export class CrashGuard extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state = { error: null as Error | null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Notice tone="bad" title="This page could not be shown">
        <p>{this.state.error.message}</p>
        <div>
          <Button onClick={() => location.reload()}>Reload</Button>
        </div>
      </Notice>
    );
  }
}
