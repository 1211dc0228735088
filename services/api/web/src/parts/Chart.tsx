import { useEffect, useMemo, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Sample } from "../api/types";
import { compact, number, time } from "../model/format";
import { useMedia } from "./hooks";

const HEIGHT = 190;
const COLOURS = 6;

function tabulate(samples: Sample[], measure: "edges" | "execs_per_sec") {
  const names = [...new Set(samples.map((sample) => sample.fuzzer))];
  const tables = names.map((name): uPlot.AlignedData => {
    const own = samples.filter((sample) => sample.fuzzer === name);
    return [own.map((sample) => sample.at), own.map((sample) => sample[measure])];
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
      { ...axis, size: 28, space: 90, values: (_, ticks) => ticks.map(time) },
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

/** One line for each fuzzer. `samples` is not empty. */
export function Chart({
  samples,
  measure,
}: {
  samples: Sample[];
  measure: "edges" | "execs_per_sec";
}) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const dark = useMedia("(prefers-color-scheme: dark)");
  const { names, data } = useMemo(() => tabulate(samples, measure), [samples, measure]);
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

  const latest = new Map(samples.map((sample) => [sample.fuzzer, sample[measure]]));
  const told = [...latest].map(([name, value]) => `${name}: ${number(value)}`).join(", ");
  return (
    <div
      ref={box}
      className="chart"
      role="img"
      aria-label={`${samples.length} samples. Latest, ${told}`}
    />
  );
}
