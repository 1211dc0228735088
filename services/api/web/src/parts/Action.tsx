import { useMutation } from "@tanstack/react-query";
import { Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { useRef, useState, type ReactNode, type RefObject } from "react";
import { isOutage, useTrouble } from "../api/client";
import { sentence } from "../model/format";

interface Props {
  icon: LucideIcon;
  run: () => Promise<unknown>;
  className?: string;
  children: ReactNode;
}

/** A button for work that takes time and may fail. It is never `disabled`, which drops the focus. */
export function Action({ icon: Icon, run, className, children }: Props) {
  const { mutate, isPending, error } = useMutation({ mutationFn: run });
  const isOver = !useTrouble() && isOutage(error);
  return (
    <>
      <button
        type="button"
        className={className}
        aria-disabled={isPending}
        onClick={() => {
          if (!isPending) mutate();
        }}
      >
        {isPending ? <LoaderCircle aria-hidden className="spin" /> : <Icon aria-hidden />}
        {children}
      </button>
      {error && !isOver && (
        <span className="problem" role="alert">
          {sentence(error.message)} {isOutage(error) && "Try again when it is back."}
        </span>
      )}
    </>
  );
}

interface CopyProps {
  label: string;
  text: string;
  /** The element that shows the text. */
  shown: RefObject<HTMLElement | null>;
}

export function CopyButton({ label, text, shown }: CopyProps) {
  const [said, say] = useState("");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      say("Copied");
    } catch {
      // A page that is served over plain HTTP from another machine has no clipboard.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      say("Press Ctrl+C");
    }
  }
  return (
    <>
      <span role="status" className="muted">
        {said}
      </span>
      <button aria-label={`Copy ${label}`} onClick={() => void copy()} onBlur={() => say("")}>
        <Copy aria-hidden />
        Copy
      </button>
    </>
  );
}

export function Command({ label, text }: { label: string; text: string }) {
  const code = useRef<HTMLElement>(null);
  return (
    <div className="command">
      <code ref={code}>{text}</code>
      <CopyButton label={label} text={text} shown={code} />
    </div>
  );
}
