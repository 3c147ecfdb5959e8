import { Skeleton } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { Problem } from 'pawl/client';
import type { ReactNode } from 'react';
import { Failure } from './notice.js';

export function Placeholder() {
  return (
    <div className="stack tight padded" aria-busy="true">
      {[60, 90, 75].map((width) => (
        <Skeleton key={width} height={16} width={`${width}%`} />
      ))}
    </div>
  );
}

/** During an outage the last answer stays, marked as old. What is deleted or no longer granted goes. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  const { data, error } = query;
  if (data === undefined && !error) return <Placeholder />;
  const isShown = data !== undefined && !(error instanceof Problem && error.status < 500);
  return (
    <>
      {error && (
        <div style={{ padding: 8 }}>
          <Failure error={error} title={isShown ? 'This is out of date' : undefined} />
        </div>
      )}
      {isShown && children(data)}
    </>
  );
}
