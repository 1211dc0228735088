#include "runner/triage/finding.h"

#include "base/clock.h"
#include "base/text.h"
#include "crash/identity.h"
#include "runner/detect/detect.h"
#include "runner/language.h"
#include "runner/triage/calls.h"
#include "runner/triage/repro.h"
#include "workspace/originals.h"
#include "workspace/tree.h"

#include <string.h>

extern const char embedded_reproduce_py[];

const Frame *finding_frame(const Finding *finding)
{
    const Frame *frame = stack_innermost(finding->crash->report->stack, OWNER_LIBRARY);
    return frame ? frame : stack_innermost(finding->crash->report->stack, OWNER_HARNESS);
}

static char *folder_of(const Finding *finding)
{
    return g_build_filename("findings", finding->id, NULL);
}

Json *finding_row(const Finding *finding)
{
    const Frame *frame = finding_frame(finding);
    g_autofree char *folder = folder_of(finding);
    g_autofree char *input = g_build_filename(folder, "input", NULL);

    Json *row = json_object();
    json_set_text(row, "id", finding->id);
    json_set_text(row, "verdict", finding->verdict);
    json_set_text(row, "kind", finding->crash->report->kind);
    json_set_text(row, "severity", finding->crash->report->info->severity);
    json_set_text(row, "cwe", finding->crash->report->info->cwe);
    json_set_text(row, "function", frame ? frame->function : "");
    json_set_text(row, "file", frame ? frame->file : "");
    json_set_number(row, "line", frame ? frame->line : 0);
    json_set_text(row, "fuzzer", finding->crash->fuzzer->harness_name);
    Variant variant = variant_of(finding->crash->fuzzer->name);
    if (variant != VARIANT_USUAL)
        json_set_text(row, "variant", variant_name(variant));
    const char *detector = detect_detector_of(finding->crash->report, variant);
    if (detector)
        json_set_text(row, "detector", detector);
    json_set_text(row, "dir", folder);
    json_set_text(row, "input", input);
    json_set_text(row, "reason", finding->reason);
    Assumption assumption = finding->assumption;
    json_set_text(row, "assumption", assumption.sentence ? assumption.sentence : "");
    json_set_text(row, "if_true", assumption.if_true ? assumption.if_true : "");
    json_set_text(row, "if_false", assumption.if_false ? assumption.if_false : "");
    g_autofree char *program =
        finding->program ? g_build_filename(folder, repro_name(finding->crash->api), NULL) : NULL;
    json_set_text(row, "program", program ? program : "");
    identity_describe(finding->crash->report, row);
    if (finding->provenance) {
        json_set_bool(row, "introduced", finding->provenance->is_introduced);
        json_set_text(row, "introduced_by", finding->provenance->commit);
        json_set_text(row, "provenance", finding->provenance->sentence);
    }
    if (finding->repaired)
        json_set_bool(row, "repaired", true);
    return row;
}

/* No value needs quoting: an id and a fuzzer's name have only letters, digits and "_-.". */
static char *reproducer(const Finding *finding, const Fuzzer *fuzzer, GError **error)
{
    g_auto(GStrv) environment = fuzzer->traits->environment(&fuzzer->limits, PURPOSE_REPLAY);
    g_autofree char *options = g_strjoinv(" ", environment);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    flags_add_replay(words, &fuzzer->limits);
    g_auto(GStrv) list = g_strv_builder_end(words);
    g_autofree char *flags = g_strjoinv(" ", list);
    g_autofree char *timeout = g_strdup_printf("%d", fuzzer->limits.replay_timeout_sec);
    g_autofree char *now = g_strdup_printf("%.3f", clock_unix());
    return text_expand(embedded_reproduce_py,
                       STRINGS("id", finding->id, "fuzzer", finding->crash->fuzzer->name, "flags",
                               flags, "options", options, "timeout", timeout, "found_at", now),
                       error);
}

static bool write_calls(const Finding *finding, const Folder *folder, GError **error)
{
    GBytes *document = calls_document(finding->crash->calls);
    size_t size = 0;
    const void *bytes = document ? g_bytes_get_data(document, &size) : NULL;
    return (!document || folder_write(folder, "document", size ? bytes : "", size, 0644, error)) &&
           (!finding->program ||
            folder_write_text(folder, repro_name(finding->crash->api), finding->program, error));
}

/* An earlier verdict on the same fault may have left files that this one has no use for. */
static bool remove_stale(const Step *step, const char *path, const Folder *folder, GError **error)
{
    g_autoptr(Originals) originals = originals_open(step->job);
    const char *const *name = STRINGS("repro.c", "repro.cc", "Repro.java", "document", "rules");
    for (; *name; name++) {
        g_autofree char *stale = g_build_filename(path, *name, NULL);
        if (!folder_has_file(folder, *name) && !originals_remove(originals, stale, error))
            return false;
    }
    return true;
}

bool finding_publish(const Finding *finding, const Step *step, GError **error)
{
    const Fuzzer *fuzzer = finding->crash->fuzzer;
    g_autofree char *info = finding_info_page(finding);
    g_autoptr(Json) document = finding_document(finding);
    g_autofree char *analysis = finding_analysis_page(finding);
    g_autofree char *script = reproducer(finding, fuzzer, error);
    g_autofree char *path = folder_of(finding);
    g_autoptr(Folder) folder = script ? folder_make(step->public, path, error) : NULL;
    const LanguageTraits *traits = fuzzer->traits;
    bool has_patch = variant_of(fuzzer->name) == VARIANT_POOLS && fuzzer->program;
    return folder && write_calls(finding, folder, error) &&
           (!has_patch || tree_copy(fuzzer->out, POOLS_PATCH, folder, POOLS_PATCH, error)) &&
           (!traits->write_test || traits->write_test(finding, step, fuzzer, folder, error)) &&
           (!finding->crash->fuzzer->rules ||
            folder_write_text(folder, "rules", finding->crash->fuzzer->rules, error)) &&
           folder_write(folder, "input", finding->crash->input->str, finding->crash->input->len,
                        0644, error) &&
           folder_write_json(folder, "finding.json", document, error) &&
           folder_write_text(folder, "crash_info.md", info, error) &&
           folder_write_text(folder, "crash_analysis.md", analysis, error) &&
           folder_write(folder, "reproduce.py", script, strlen(script), 0755, error) &&
           remove_stale(step, path, folder, error);
}
