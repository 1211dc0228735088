import { useEffect, useMemo, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { compact, day, number, time } from "../model/format";
import { useMedia } from "./hooks";

const HEIGHT = 190;
const COLOURS = 6;
const DAY_SEC = 86400;

interface Point {
  series: string;
  at: number;
  value: number;
}

function tabulate(points: Point[]) {
  const names = [...new Set(points.map((it) => it.series))];
  const tables = names.map((name): uPlot.AlignedData => {
    const own = points.filter((it) => it.series === name);
    return [own.map((it) => it.at), own.map((it) => it.value)];
  });
  return { names, data: uPlot.join(tables) };
}

function optionsFor(box: HTMLElement, names: string[]): uPlot.Options {
  const style = getComputedStyle(box);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const axis = {
    stroke: colour("muted"),
    font: `11px ${style.fontFamily}`,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  return {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [12, 24, 0, 0],
    cursor: { y: false, drag: { x: false } },
    legend: { live: false },
    scales: {
      x: { range: (_, min, max) => [min, Math.max(max, min + 10)] },
      y: { range: (_, __, max) => [0, Math.max(1, max * 1.1)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 90,
        values: (_, ticks, __, ___, step) => ticks.map(step < DAY_SEC ? time : day),
      },
      { ...axis, size: 48, values: (_, ticks) => ticks.map(compact) },
    ],
    series: [
      {},
      ...names.map((label, index) => ({
        label,
        stroke: colour(`series-${index % COLOURS}`),
        width: 2,
        spanGaps: true,
        points: { size: 4, fill: colour(`series-${index % COLOURS}`) },
      })),
    ],
  };
}

/** One line for each series. `points` is not empty, and oldest first. */
export function Chart({ points }: { points: Point[] }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const dark = useMedia("(prefers-color-scheme: dark)");
  const { names, data } = useMemo(() => tabulate(points), [points]);
  const series = names.join("\n");

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = new uPlot(optionsFor(element, series.split("\n")), undefined, element);
    plot.current = made;
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [series, dark]);
  useEffect(() => plot.current?.setData(data), [data, dark]);

  const latest = new Map(points.map((it) => [it.series, it.value]));
  const told = [...latest].map(([name, value]) => `${name}: ${number(value)}`).join(", ");
  return (
    <div
      ref={box}
      className="chart"
      role="img"
      aria-label={`${points.length} samples. Latest, ${told}`}
    />
  );
}
