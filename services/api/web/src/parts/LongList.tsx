import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useLayoutEffect, useRef, type ReactNode } from "react";

interface Props<T> {
  label: string;
  className: string;
  items: T[];
  rowHeight: number;
  children: (item: T, index: number) => ReactNode;
  /** A CSS length for rows that are wider than the list. */
  width?: string;
  /** The index of a row to bring into view. */
  reveal?: number;
  /** Keeps the last row in view. `onFollow` is told when the reader leaves it or comes back. */
  follow?: boolean;
  onFollow?: (follow: boolean) => void;
  onNearEnd?: () => void;
}

const OVERSCAN = 12;
const NEAR_END_ROWS = 60;

/** Rows of one height, of which only those in view exist. */
export function LongList<T>(props: Props<T>) {
  const { items, rowHeight, reveal, follow, onFollow, onNearEnd } = props;
  const box = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => box.current,
    estimateSize: () => rowHeight,
    overscan: OVERSCAN,
  });
  const rows = list.getVirtualItems();
  const nearEnd = (rows.at(-1)?.index ?? 0) >= items.length - NEAR_END_ROWS;

  useLayoutEffect(() => list.measure(), [list, rowHeight]);
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, onNearEnd]);
  useEffect(() => {
    if (reveal !== undefined) box.current?.scrollTo({ top: (reveal - 3) * rowHeight });
  }, [reveal, rowHeight]);
  useLayoutEffect(() => {
    if (!follow || !box.current) return;
    box.current.scrollTop = box.current.scrollHeight;
    lastTop.current = box.current.scrollTop;
  }, [follow, items]);

  function noteScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    const atEnd = scrollHeight - scrollTop - clientHeight < 2;
    if (scrollTop < lastTop.current && !atEnd) onFollow?.(false);
    if (scrollTop > lastTop.current && atEnd) onFollow?.(true);
    lastTop.current = scrollTop;
  }

  return (
    <div
      ref={box}
      className={`scroller long ${props.className}`}
      tabIndex={0}
      role="group"
      aria-label={props.label}
      onScroll={(event) => noteScroll(event.currentTarget)}
    >
      <ol style={{ height: list.getTotalSize(), width: props.width }}>
        {rows.map(({ index, start }) => (
          <li
            key={index}
            aria-posinset={index + 1}
            aria-setsize={items.length}
            style={{ top: start, height: rowHeight }}
          >
            {props.children(items[index] as T, index)}
          </li>
        ))}
      </ol>
    </div>
  );
}
