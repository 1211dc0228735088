/* A project as its configuration file describes it. docs/safe-fix.md has the keys. */
#pragma once

#include "agent/loop.h"
#include "document/document.h"
#include "safefix/profile.h"

typedef struct {
    Document document;
    Folder *workspace;
    const Profile *profile;
    Sharing *tracked; /* NULL if the workspace has no Git */
    Guard *guard;
    Json *checks; /* rows {name, about, required, argv, cwd, timeout_sec, env}, ready to run */
    LoopBudget budget;
    char *key; /* may be empty */
    Model *model;
    Json *prompts;
    Config *sandbox; /* Sherpa's settings if checks run in its sandbox, else NULL */
} Project;

/* Finds all that can be wrong before the first action. */
MUST_CHECK Project *project_open(const char *path, GError **error);

void project_close(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_close)
