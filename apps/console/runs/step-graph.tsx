import '@xyflow/react/dist/style.css';
import { graphlib, layout } from '@dagrejs/dagre';
import { useElementSize } from '@mantine/hooks';
import {
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
} from '@xyflow/react';
import { ShieldCheck } from 'lucide-react';
import { type FocusEvent, useState } from 'react';
import { short } from '../parts/format.js';
import { LOOKS, Status } from '../parts/status.js';
import { guardOf, labelOf, type Step, taskOf } from './steps.js';

const WIDTH = 244;
const MARGIN = 24;
const TALLEST = 680;

type StepNode = Node<{ step: Step; isChosen: boolean; choose: () => void }>;

const heightOf = ({ guard, forEach }: Step) => 60 + (guard === undefined ? 0 : 18) + (forEach ? 10 : 0);

function place(steps: Step[]) {
  const graph = new graphlib.Graph().setGraph({
    nodesep: 20,
    ranksep: 40,
  });
  // A step may have a name such as "constructor", which the library's plain objects could not hold.
  const id = (name: string) => `step ${name}`;
  for (const step of steps) graph.setNode(id(step.name), { width: WIDTH, height: heightOf(step) });
  for (const { name, needs } of steps) for (const need of needs) graph.setEdge(id(need.step), id(name), {});
  layout(graph);
  const corners = steps.map((step) => {
    const { x, y } = graph.node(id(step.name)) as { x: number; y: number };
    return { x: x - WIDTH / 2, y: y - heightOf(step) / 2 };
  });
  return { corners, ...(graph.graph() as { width: number; height: number }) };
}

function edgesOf(steps: Step[]): Edge[] {
  return steps.flatMap(({ name, needs, state }) =>
    needs.map(({ step, on }, index) => ({
      id: `${name} ${index}`,
      source: step,
      target: name,
      label: on === 'succeeded' ? undefined : on === 'always' ? 'always' : 'if failed',
      animated: state === 'running',
      markerEnd: { type: MarkerType.ArrowClosed, color: 'var(--muted)' },
      style: { stroke: 'var(--muted)', strokeDasharray: state === 'skipped' ? '4 4' : undefined },
    })),
  );
}

/** A run keeps the definition that it started with, so its steps are placed once. */
export function StepGraph({
  steps,
  chosen,
  onChoose,
}: {
  steps: Step[];
  chosen: string;
  onChoose: (name: string) => void;
}) {
  const [{ corners, width, height }] = useState(() => place(steps));
  const box = useElementSize<HTMLDivElement>();
  const nodes = steps.map((step, index): StepNode => ({
    id: step.name,
    type: 'step',
    position: corners[index]!,
    width: WIDTH,
    height: heightOf(step),
    measured: { width: WIDTH, height: heightOf(step) },
    data: { step, isChosen: step.name === chosen, choose: () => onChoose(step.name) },
  }));
  // A large graph starts at a size that can be read, with the chosen step in view.
  const zoom = Math.max(0.6, Math.min(1, (box.width - MARGIN) / width, (TALLEST - 2 * MARGIN) / height));
  const tall = Math.min(TALLEST, height * zoom + 2 * MARGIN);
  const focus = corners[steps.findIndex(({ name }) => name === chosen)]!;
  const offset = (room: number, whole: number, at: number) =>
    whole * zoom <= room ? (room - whole * zoom) / 2 : Math.min(MARGIN, room / 2 - at * zoom);
  return (
    <div ref={box.ref} className="graph" style={{ height: Math.max(160, tall) }}>
      {box.width > 0 && (
        <ReactFlow
          key={Math.round(box.width / 40)}
          nodes={nodes}
          edges={edgesOf(steps)}
          nodeTypes={NODE_TYPES}
          defaultViewport={{
            zoom,
            x: offset(box.width, width, focus.x + WIDTH / 2),
            y: offset(Math.max(160, tall), height, focus.y),
          }}
          minZoom={0.1}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnScroll={false}
          preventScrolling={false}
        >
          <Controls showInteractive={false} orientation="horizontal" style={{ margin: 6 }} />
        </ReactFlow>
      )}
    </div>
  );
}

function StepCard({
  data: { step, isChosen, choose },
  positionAbsoluteX: x,
  positionAbsoluteY: y,
}: NodeProps<StepNode>) {
  const flow = useReactFlow();
  /** The graph does not scroll, so it follows the keyboard by itself. */
  const reveal = ({ currentTarget: card }: FocusEvent<HTMLElement>) => {
    const [own, room] = [card.getBoundingClientRect(), card.closest('.graph')!.getBoundingClientRect()];
    const pane = card.closest('.react-flow')!;
    const isHidden =
      pane.scrollTop + pane.scrollLeft > 0 ||
      own.left < room.left ||
      own.right > room.right ||
      own.top < room.top ||
      own.bottom > room.bottom;
    if (isHidden && card.matches(':focus-visible'))
      void flow.setCenter(x + WIDTH / 2, y, { zoom: flow.getZoom() });
  };
  const { name, state, counts, entries, hasIterations } = step;
  const guard = guardOf(step);
  const guarded = counts.find(([each]) => each === 'guarded')?.[1];
  return (
    <>
      <Handle type="target" position={Position.Top} />
      <button
        type="button"
        className="plain step"
        data-tone={LOOKS[state][0]}
        data-state={state}
        aria-pressed={isChosen}
        onClick={choose}
        onFocus={reveal}
      >
        <span className="row apart">
          <span className="strong clip">{name}</span>
          <Status state={state} label={labelOf(state)} />
        </span>
        <span className="row apart muted small">
          <span className="clip">{taskOf(step)}</span>
          {hasIterations && (
            <span style={{ flex: 'none' }}>
              {guarded
                ? `${short(guarded)} of ${short(entries.length)} guarded`
                : `×${short(entries.length)}`}
            </span>
          )}
        </span>
        {guard !== undefined && (
          <span className="row guard" title={guard}>
            <ShieldCheck /> <code className="clip">{guard}</code>
          </span>
        )}
        {hasIterations && (
          <span className="shares">
            {counts.map(([each, count]) => (
              <span key={each} data-tone={LOOKS[each][0]} style={{ flex: count }} />
            ))}
          </span>
        )}
      </button>
      <Handle type="source" position={Position.Bottom} />
    </>
  );
}

const NODE_TYPES = { step: StepCard };
