import { ActionIcon, Button, CopyButton } from '@mantine/core';
import { Check, Copy } from 'lucide-react';
import type { Json } from 'pawl/client';
import { type CSSProperties, type ReactNode, useMemo, useState } from 'react';
import { pretty, whole } from './format.js';

/** A payload may take 4 MiB. Past this it is cut until asked for, and then shown without colours. */
const COLOURED = 20_000;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

export function Code({
  text,
  height,
  children = text,
}: {
  text: string;
  height?: number;
  children?: ReactNode;
}) {
  return (
    <div className="code" style={{ '--height': height && `${height}px` } as CSSProperties}>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the keyboard must be able to scroll it */}
      <pre tabIndex={0}>{children}</pre>
      {isSecureContext && (
        <CopyButton value={text}>
          {({ copied, copy }) => (
            <ActionIcon variant="subtle" color="gray" aria-label="Copy" onClick={copy}>
              {copied ? <Check /> : <Copy />}
            </ActionIcon>
          )}
        </CopyButton>
      )}
    </div>
  );
}

export function JsonCode({ value, height }: { value: Json; height?: number }) {
  const text = useMemo(() => pretty(value), [value]);
  const [isWhole, setWhole] = useState(false);
  return (
    <>
      <Code text={text} height={height}>
        {isWhole ? text : coloured(text.slice(0, COLOURED))}
      </Code>
      {text.length > COLOURED && !isWhole && (
        <Button onClick={() => setWhole(true)}>Show all {whole(text.length)} characters</Button>
      )}
    </>
  );
}

function coloured(json: string): ReactNode {
  const kindOf = (token: string) =>
    token.endsWith(':') ? 'key' : token.startsWith('"') ? 'text' : 'literal';
  return json.split(TOKEN).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span key={index} className={kindOf(piece)}>
        {piece}
      </span>
    ),
  );
}
