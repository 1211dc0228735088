/** The small pieces that every page is made of. */
import * as ToggleGroup from "@radix-ui/react-toggle-group";
import { Check, Circle, LoaderCircle, TriangleAlert, X } from "lucide-react";
import { useEffect, useId, type ReactNode } from "react";
import type { Covered } from "../api/types";
import { percent, visible } from "../model/format";
import type { Look, Tone } from "../model/status";

const ICONS = { neutral: Circle, active: LoaderCircle, good: Check, warn: TriangleAlert, bad: X };

export function ToneIcon({ tone }: { tone: Tone }) {
  const Icon = ICONS[tone];
  return <Icon aria-hidden className={tone === "active" ? "spin" : undefined} />;
}

export function Badge({ label, tone, plain }: Look & { plain?: boolean }) {
  return (
    <span className={`badge ${tone}`}>
      {!plain && <ToneIcon tone={tone} />}
      {label}
    </span>
  );
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Sherpa`;
  }, [title]);
}

export function Heading(props: {
  title: string;
  about?: ReactNode;
  badge?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="heading">
      <div>
        <div className="row">
          <h1>{visible(props.title)}</h1>
          {props.badge}
        </div>
        {props.about && <p className="muted">{props.about}</p>}
      </div>
      <div className="row">{props.children}</div>
    </div>
  );
}

export function Card(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Figure(props: { label: string; value: ReactNode; children?: ReactNode }) {
  return (
    <div className="figure" role="group" aria-label={props.label}>
      <span className="muted">{props.label}</span>
      <strong>{props.value}</strong>
      <small className="muted">{props.children}</small>
    </div>
  );
}

/** It repeats a number that stands beside it, so it is hidden from screen readers. */
export function Bar({ covered, total }: Covered) {
  return (
    <span className="bar" aria-hidden>
      <span style={{ width: `${total ? Math.min(100, (100 * covered) / total) : 0}%` }} />
    </span>
  );
}

export function Share(props: Covered) {
  return (
    <span className="share" title={`${props.covered} of ${props.total}`}>
      <Bar {...props} />
      <span>{percent(props)}</span>
    </span>
  );
}

/** Whatever scrolls must take the focus, or a keyboard cannot scroll it. */
export function Scroller(props: { label: string; className?: string; children: ReactNode }) {
  return (
    <div
      className={`scroller ${props.className ?? ""}`}
      tabIndex={0}
      role="group"
      aria-label={props.label}
    >
      {props.children}
    </div>
  );
}

export function Preformatted({ label, text }: { label: string; text: string }) {
  return (
    <Scroller label={label} className="bounded">
      <pre>{visible(text)}</pre>
    </Scroller>
  );
}

interface ChoiceProps {
  label: string;
  options: Record<string, string>;
  value: string;
  onChange: (value: string) => void;
}

export function Choice({ label, options, value, onChange }: ChoiceProps) {
  return (
    <ToggleGroup.Root
      className="choice"
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(next) => {
        if (next) onChange(next);
      }}
    >
      {Object.entries(options).map(([key, text]) => (
        <ToggleGroup.Item key={key} value={key}>
          {text}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}

/** The `<option>`s of a `<select>`, from each value to its text. */
export function Options({ options }: { options: Record<string, string> }) {
  return Object.entries(options).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));
}

export function Search({ label, value, onChange }: Omit<ChoiceProps, "options">) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

/** The head of a table whose first column names the row, and whose others are numbers. */
export function NumbersHead({ first, numbers }: { first: string; numbers: string[] }) {
  return (
    <thead>
      <tr>
        <th>{first}</th>
        {numbers.map((title) => (
          <th key={title} className="number">
            {title}
          </th>
        ))}
      </tr>
    </thead>
  );
}
