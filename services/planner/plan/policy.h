/* What to do about a crash. PLAN.md states it, and users edit it there. */
#pragma once

#include "base/fault.h"

#define POLICY_MAX_FIX_ROUNDS 100

typedef struct {
    bool fix_on_crash;
    int max_fix_rounds; /* for each finding */
} Policy;

#define POLICY_DEFAULT ((Policy){.fix_on_crash = true, .max_fix_rounds = 1})

/* Sets what a page's lines state and leaves the rest. Fails with FAULT_INVALID on a bad value. */
MUST_CHECK bool policy_read(const char *page, Policy *policy, GError **error);

void policy_write(GString *page, Policy policy);
