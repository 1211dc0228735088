/*
 * Git in a sandbox, with access to one origin that the address policy has admitted.
 *
 * It speaks only that origin's protocol, follows no redirect and fetches no submodule by itself, so
 * every other address comes back through git_open. Credentials travel in its environment.
 */
#pragma once

#include "origin/origin.h"
#include "step/step.h"

typedef struct Git Git;

/* Commands run in `checkout`. Fails with FAULT_INVALID if the policy refuses the origin. */
MUST_CHECK Git *git_open(const Step *step, const Origin *origin, const Folder *checkout,
                         GError **error);
void git_close(Git *git);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Git, git_close)

/* What Git calls the origin. */
const char *git_url(const Git *git);

/* Runs a subcommand. If Git itself fails, that is a FAULT_SOURCE with its cause and remedy. */
MUST_CHECK bool git_run(Git *git, const char *const *arguments, GError **error);

/* All that the last command printed, as it was: parse it, but do not show it. */
const GString *git_output(const Git *git);

/* The id of a commit with which that output begins. */
char *git_commit(const Git *git);

/* The text, printable and without the credentials, which a server may have echoed. */
char *git_redact(const Git *git, const char *text);

/* Where the origin redirects to, or NULL with an error. */
MUST_CHECK Origin *git_find_redirect(Git *git, GError **error);
