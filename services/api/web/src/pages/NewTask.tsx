import * as Switch from "@radix-ui/react-switch";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef, useState, type ChangeEvent, type ReactNode } from "react";
import { useNavigate } from "react-router-dom";
import { api, body, isOutage, useTrouble } from "../api/client";
import { useSettings } from "../api/queries";
import {
  blankDraft,
  checkOptions,
  checkTask,
  defaultsOf,
  FOLDED,
  placeRefusal,
  problemsAfter,
  requestOf,
  type Draft,
  type Problems,
} from "../model/draft";
import { sentence } from "../model/format";
import { recall, remember } from "../model/memory";
import { Heading, Options, useTitle } from "../parts/basics";

type Keys<T> = { [K in keyof Draft]: Draft[K] extends T ? K : never }[keyof Draft];

interface Form {
  draft: Draft;
  problems: Problems;
  edit: (change: Partial<Draft>) => void;
}

/** crypto.randomUUID is missing where the page is served over plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * What was typed lies over this browser's defaults, which lie over the server's. Its key stays the
 * same until the next edit, so a submission whose answer was lost can be repeated.
 */
function useDraft() {
  const settings = useSettings().data;
  const [kept, keep] = useState(() => ({ key: newKey(), typed: {}, ...recall("draft", {}) }));
  const draft: Draft = { ...blankDraft(settings), ...recall("defaults", {}), ...kept.typed };
  function edit(change: Partial<Draft>) {
    const next = { key: newKey(), typed: { ...kept.typed, ...change } };
    remember("draft", next);
    keep(next);
  }
  return { draft, edit, ...kept, settings };
}

function Toggle({
  form,
  name,
  label,
  children,
}: {
  form: Form;
  name: Keys<boolean>;
  label?: string;
  children: ReactNode;
}) {
  return (
    <label className="toggle">
      <Switch.Root
        className="switch"
        aria-label={label}
        checked={form.draft[name]}
        onCheckedChange={(on) => form.edit({ [name]: on })}
      >
        <Switch.Thumb />
      </Switch.Root>
      {children}
    </label>
  );
}

interface FieldProps {
  form: Form;
  name: Keys<string>;
  label: string;
  hint: string;
  placeholder?: string;
  unlimited?: Keys<boolean>;
  options?: Record<string, string>;
}

function Field({ form, name, label, hint, placeholder, unlimited, options }: FieldProps) {
  const problem = form.problems[name];
  const control = {
    id: name,
    value: form.draft[name],
    disabled: unlimited && form.draft[unlimited],
    onChange: (event: ChangeEvent<{ value: string }>) => form.edit({ [name]: event.target.value }),
    "aria-invalid": !!problem,
    "aria-describedby": `${name}-note`,
  };
  const Text = name === "urls" ? "textarea" : "input";
  return (
    <div className="field">
      <label htmlFor={name}>{label}</label>
      <div className="control">
        {options ? (
          <select {...control}>
            <Options options={options} />
          </select>
        ) : (
          <Text {...control} placeholder={placeholder} spellCheck={false} autoCapitalize="off" />
        )}
        {unlimited && (
          <Toggle form={form} name={unlimited} label={`Unlimited ${label.toLowerCase()}`}>
            Unlimited
          </Toggle>
        )}
      </div>
      <small id={`${name}-note`} className={problem ? "problem" : "muted"}>
        {problem ?? hint}
      </small>
    </div>
  );
}

const HARNESSES = {
  both: "Generated and existing",
  generated: "Generated only",
  existing: "Existing only",
};

function MoreOptions({ form }: { form: Form }) {
  // An option that is set is never hidden when the page opens.
  const [unfolded] = useState(() => FOLDED.some((name) => form.draft[name] !== blankDraft()[name]));
  return (
    <details open={unfolded}>
      <summary>More options</summary>
      <div className="halves">
        <Field
          form={form}
          name="ref"
          label="Revision"
          hint="A branch, tag or commit."
          placeholder="The default branch"
        />
        <Field
          form={form}
          name="subdir"
          label="Subfolder"
          hint="Where the library is within the repository."
          placeholder="The root"
        />
        <Field
          form={form}
          name="targets"
          label="Functions"
          hint="The only ones to fuzz, separated by commas."
          placeholder="All"
        />
        <Field
          form={form}
          name="harnesses"
          label="Harnesses"
          hint="Existing ones are the repository's own."
          options={HARNESSES}
        />
        <Field
          form={form}
          name="fuzzTime"
          label="CPU time"
          hint="Of all the job's fuzzers together."
          placeholder="Unlimited"
        />
        <Toggle form={form} name="reportOnly">
          Report only: propose no patch
        </Toggle>
      </div>
    </details>
  );
}

function Fields({ form }: { form: Form }) {
  return (
    <>
      <Field
        form={form}
        name="urls"
        label="Repositories"
        hint="One Git URL a line. Each becomes a job."
        placeholder="https://example.org/library.git"
      />
      <div className="halves">
        <Field
          form={form}
          name="total"
          label="Total time"
          hint="For each job, such as 90s, 15m or 2h."
          unlimited="totalUnlimited"
        />
        <Field
          form={form}
          name="round"
          label="Time per run"
          hint="The longest round of fuzzing."
          placeholder="The total"
          unlimited="roundUnlimited"
        />
        <Field
          form={form}
          name="cap"
          label="Cap on an unlimited round"
          hint="Applies when both times are unlimited. 0 is no cap."
        />
        <Field
          form={form}
          name="maxLength"
          label="Longest input"
          hint="In bytes."
          placeholder="Sherpa chooses"
        />
      </div>
      <MoreOptions form={form} />
    </>
  );
}

const postTask = (draft: Draft, key: string) =>
  body(
    api.POST("/api/task", {
      body: requestOf(draft),
      params: { header: { "Idempotency-Key": key } },
    }),
  );

async function saveDefaults({ server, browser }: ReturnType<typeof defaultsOf>) {
  await api.PUT("/api/config", { body: server });
  remember("defaults", browser);
  return Object.keys(server).length
    ? "Saved. The total time and the cap apply to everyone on this server."
    : "Saved in this browser.";
}

/** Each refusal moves the focus to the first field at fault. An edit does not. */
function useProblems() {
  const element = useRef<HTMLFormElement>(null);
  const [problems, setProblems] = useState<Problems>({});
  const [refusals, setRefusals] = useState(0);
  useEffect(() => {
    const wrong = element.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    wrong?.closest("details")?.setAttribute("open", "");
    wrong?.focus();
  }, [refusals]);
  function refuse(found: Problems) {
    setProblems(found);
    setRefusals((count) => count + 1);
  }
  const forgive = (fields: Partial<Draft>) => setProblems(problemsAfter(problems, fields));
  return { element, problems, refuse, forgive };
}

export function NewTask() {
  useTitle("New task");
  const navigate = useNavigate();
  const client = useQueryClient();
  const { draft, edit, key, typed, settings } = useDraft();
  const trouble = useTrouble();
  const { element, problems, refuse, forgive } = useProblems();

  function change(fields: Partial<Draft>) {
    edit(fields);
    forgive(fields);
  }
  function onError(error: Error) {
    if (!isOutage(error)) refuse(placeRefusal(error.message, draft));
  }
  const submit = useMutation({
    mutationFn: () => postTask(draft, key),
    onSuccess: ({ job_id }) => {
      remember("draft", null);
      navigate(`/tasks/${job_id}`);
    },
    onError,
  });
  const save = useMutation({
    mutationFn: () => saveDefaults(defaultsOf(draft, typed)),
    onSuccess: () => client.invalidateQueries({ queryKey: ["settings"] }),
    onError,
  });
  function attempt(found: Problems, mutation: { mutate: () => void; isPending: boolean }) {
    refuse(found);
    if (!Object.keys(found).length && !mutation.isPending) mutation.mutate();
  }
  const isCutOff = trouble && [submit.error, save.error].some(isOutage);
  const problem = isCutOff
    ? `${sentence(trouble.message)} What you typed is kept: try again when it is back.`
    : problems.form;

  return (
    <div className="narrow stack">
      <Heading
        title="New task"
        about="Sherpa builds each library, writes harnesses for it and fuzzes them."
      />
      <form
        ref={element}
        className="card"
        onChange={() => save.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          save.reset();
          attempt(checkTask(draft, settings), submit);
        }}
      >
        <div className="padded stack">
          <Fields form={{ draft, problems, edit: change }} />
          {problem && (
            <p className="problem" role="alert">
              {sentence(problem)}
            </p>
          )}
        </div>
        <footer className="row">
          <button className="primary" aria-disabled={submit.isPending}>
            Start fuzzing
          </button>
          <span className="muted" role="status">
            {submit.isPending ? "Waiting for the server…" : save.data}
          </span>
          <button type="button" onClick={() => attempt(checkOptions(draft), save)}>
            Save as defaults
          </button>
        </footer>
      </form>
    </div>
  );
}
