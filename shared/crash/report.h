/* The report that ASan, UBSan, LSan or libFuzzer prints before it ends a process. */
#pragma once

#include "crash/frame.h"
#include "kind/kind.h"

typedef struct {
    char *kind; /* such as "heap-buffer-overflow" */
    const KindInfo *info;
    char *assertion; /* the expression that failed, or the type that was thrown; else "" */
    char *exception; /* in Java, its class and message; else NULL */
    char *source;    /* in Java, the lines that a generated harness prints for its calls; or NULL */
    char *text;      /* printable, from the first line to the summary */
    /* No stack is NULL. That of a leak, or of exhausted memory, is where it was allocated. */
    GPtrArray *stack;
    GPtrArray *freed; /* where the memory that was accessed had been freed, or whose frame it was */
    GPtrArray *allocated; /* or where an uninitialised value comes from */
    GPtrArray *failed;    /* where an allocation was made to fail before the crash */
} Report;

/*
 * The last report in a fuzzer's output, or NULL. A real report ends the process, so an earlier one
 * is text that the library printed, and so is any in the output of a process that exited with 0.
 * `harness` is as for frame_parse.
 */
Report *report_parse(const char *output, const char *harness);

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* Whether the stack is only addresses, as it is where there is no symbolizer. */
bool report_lacks_symbols(const Report *report);

/* Whether an allocation's stack ends inside the system's libraries, which keep no frame pointers.
 */
bool report_is_cut_short(const Report *report);

/* Text that two reports with no symbols share if they are of one crash of one program. */
char *report_bare_print(const Report *report);

/* Fails with FAULT_SANDBOX if a sanitizer says in the output that it cannot work here. */
MUST_CHECK bool report_check_sanitizer(const char *output, GError **error);
