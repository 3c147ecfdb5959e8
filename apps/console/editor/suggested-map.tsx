import { Button } from '@mantine/core';
import { isJsonObject, type Json, memberOf } from 'pawl/client';
import { useState } from 'react';
import { several } from '../parts/format.js';
import { Panel } from '../parts/page.js';

interface Props {
  suggested: Record<string, string>;
  map: Json | undefined;
  onMap?: (fields: Record<string, string>) => void;
}

/** Offers the fields that the map lacks, and on request those that it has otherwise. */
export function SuggestedMap({ suggested, map, onMap }: Props) {
  const [isOpen, setOpen] = useState(!isJsonObject(map));
  const others = Object.entries(suggested).filter(
    ([field, expression]) => memberOf(map, field) !== expression,
  );
  const missing = others.filter(([field]) => memberOf(map, field) === undefined);
  if (others.length === 0 || typeof map === 'string') return null;
  const tools = (
    <>
      {missing.length > 0 && (
        <Button disabled={!onMap} onClick={() => onMap?.(Object.fromEntries(missing))}>
          Add {several(missing.length, 'missing field')}
        </Button>
      )}
      <Button variant="subtle" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? 'Hide' : `Show ${several(others.length, 'suggestion')}`}
      </Button>
    </>
  );
  return (
    <Panel title="Suggested map" tools={tools}>
      <div className="divided" hidden={!isOpen} style={{ maxHeight: 280, overflowY: 'auto' }}>
        {others.map(([field, expression]) => (
          <div key={field} className="row apart" style={{ padding: '5px 16px', flexWrap: 'nowrap' }}>
            <code className="wrap">
              <span className="link">{field}</span>: {expression}
            </code>
            <Button
              size="compact-xs"
              aria-label={`Use for ${field}`}
              disabled={!onMap}
              onClick={() => onMap?.({ [field]: expression })}
            >
              Use
            </Button>
          </div>
        ))}
      </div>
    </Panel>
  );
}
