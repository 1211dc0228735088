/** What surrounds every page: the navigation, and the word that the API is away or locked. */
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { Link, NavLink, Outlet, useLocation } from "react-router-dom";
import { ApiError, hasStatus, isOutage, signIn, useTrouble } from "../api/client";
import { usePendingApprovals } from "../api/queries";
import logo from "../logo.svg";
import { sentence } from "../model/format";
import { Guard, Notice } from "./states";

function TokenDialog() {
  const dialog = useRef<HTMLDialogElement>(null);
  const client = useQueryClient();
  const [token, setToken] = useState("");
  const { mutate, error } = useMutation({
    mutationFn: async () => {
      // No header can carry other characters.
      if (!/^[ -~]+$/.test(token.trim())) throw new ApiError(401, "");
      await signIn(token.trim());
      void client.invalidateQueries();
    },
  });
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby="token-title" onClose={() => dialog.current?.showModal()}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate();
        }}
      >
        <h2 id="token-title">This server needs its token</h2>
        <p className="muted">
          It is the value of <code>SHERPA_API_TOKEN</code>; ask whoever runs the server. It is kept
          in this tab only.
        </p>
        <label className="field">
          API token
          <input
            type="password"
            autoComplete="off"
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        {error && (
          <p className="problem" role="alert">
            {hasStatus(error, 401)
              ? "That is not the server's token. Check it and try again."
              : error.message}
          </p>
        )}
        <button className="primary">Continue</button>
      </form>
    </dialog>
  );
}

/** Asks until the API is back, since the page may have nothing of its own to ask for. */
function Outage({ error }: { error: Error }) {
  const client = useQueryClient();
  useEffect(() => {
    void client.invalidateQueries();
    return () => void client.invalidateQueries();
  }, [client]);
  return (
    <Notice tone="warn" title={sentence(error.message)}>
      <p>
        The console keeps trying, and what you have typed is kept. If this lasts, check that{" "}
        <code>sherpa up</code> or the deployment is running.
      </p>
    </Notice>
  );
}

export function Shell() {
  const trouble = useTrouble();
  const waiting = usePendingApprovals().data?.length;
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  // If the link that was followed has gone with its page, the keyboard goes on from the new one.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [pathname]);
  return (
    <>
      <header className="top">
        <a className="skip button" href="#main">
          Skip to the page
        </a>
        <Link to="/" className="brand">
          <img src={logo} alt="" />
          Sherpa
        </Link>
        <nav aria-label="Main">
          <NavLink to="/">Tasks</NavLink>
          <NavLink to="/projects">Projects</NavLink>
          <NavLink to="/new">New task</NavLink>
          <NavLink to="/approvals">
            Approvals {!!waiting && <span className="tally">{waiting}</span>}
          </NavLink>
        </nav>
      </header>
      <main id="main" ref={main} tabIndex={-1} className="stack">
        {trouble && isOutage(trouble) && <Outage error={trouble} />}
        <Guard path={pathname}>
          <Outlet />
        </Guard>
      </main>
      {hasStatus(trouble, 401) && <TokenDialog />}
    </>
  );
}
