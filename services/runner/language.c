#include "runner/language.h"

#include "runner/java/java.h"
#include "runner/triage/calls.h"
#include "runner/triage/repro.h"
#include "runner/triage/shrink.h"

extern const char embedded_measure_py[], embedded_measure_java_py[];

static const LanguageTraits languages[LANGUAGE_COUNT] = {
    [LANGUAGE_NATIVE] =
        {
            .parse = report_parse,
            .environment = sanitizers_environment,
            .patience = 1,
            .counts_edges = true,
            .shrink = shrink_input,
            .shrink_sec = 120,
            .traced_calls = calls_of_trace,
            .print_program = repro_print_native,
            .run_program = repro_run_native,
            .measure_script = embedded_measure_py,
        },
    [LANGUAGE_JAVA] =
        {
            .parse = java_parse_report,
            .environment = java_environment,
            .patience = 2,
            .start_sec = 3,
            .keep_going = flags_java_keep_going,
            .report_opening = JAVA_REPORT_OPENING,
            .replay_flag = java_replay_flag,
            .shrink = java_shrink,
            .shrink_sec = 1,
            .traced_calls = java_traced_calls,
            .remark = java_remark,
            .run_controls = java_run_controls,
            .print_program = java_print_program,
            .run_program = java_run_program,
            .write_test = java_write_test,
            .measure_script = embedded_measure_java_py,
        },
};

const LanguageTraits *traits_of(const Step *step)
{
    return &languages[step_language(step)];
}
