import 'uplot/dist/uPlot.min.css';
import { useComputedColorScheme } from '@mantine/core';
import { useEffect, useRef } from 'react';
import UPlot from 'uplot';
import { short } from '../parts/format.js';

/** Epoch seconds, and their values. */
export type Series = [number[], (number | null)[]];

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });

export function Plot({
  series,
  colour,
  onPoint,
}: {
  series: Series;
  colour: string;
  onPoint: (index: number | null) => void;
}) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);
  const scheme = useComputedColorScheme();

  useEffect(() => {
    const element = box.current!;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const made = new UPlot({ ...size(), ...optionsOf(colour, onPoint) }, [[], []], element);
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [colour, onPoint]);

  // A canvas does not follow the theme, so a change of it draws again too.
  useEffect(() => plot.current?.setData(series), [series, scheme]);

  return <div ref={box} className="chart" />;
}

function optionsOf(
  colour: string,
  onPoint: (index: number | null) => void,
): Omit<UPlot.Options, 'width' | 'height'> {
  const token = (name: string) => () => getComputedStyle(document.documentElement).getPropertyValue(name);
  const axis = {
    stroke: token('--muted'),
    font: "11px 'Inter Variable', sans-serif",
    ticks: { show: false },
  };
  return {
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: 'activity' } },
    scales: { y: { range: (_plot, _least, most) => [0, most * 1.1 || 1] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 72,
        grid: { show: false },
        values: (_plot, ticks) => ticks.map((tick) => CLOCK.format(tick * 1000)),
      },
      {
        ...axis,
        size: 52,
        space: 36,
        grid: { stroke: token('--line'), width: 1 },
        values: (_plot, ticks) => ticks.map(short),
      },
    ],
    series: [
      {},
      { stroke: token(colour), fill: () => `${token(colour)()}1f`, width: 1.75, points: { show: false } },
    ],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
  };
}
