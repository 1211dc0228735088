/* The run and triage nodes with a real fuzzer in a real sandbox, where the router has no say. */
#include "runner/nodes.h"

#include "base/clock.h"
#include "base/text.h"
#include "recipe/recipe.h"
#include "runner/run/turn.h"
#include "sandbox/for_step.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <string.h>

/* A hash guards the faults, so that only a seed reaches them. */
static const char library[] = "#include <stdlib.h>\n"
                              "int parse(const unsigned char *data, size_t size) {\n"
                              "    unsigned char sum = 0;\n"
                              "    unsigned long long hash = 0;\n"
                              "    for (size_t i = 0; i < size; i++) {\n"
                              "        hash = (hash + data[i]) * 0x9E3779B97F4A7C15ull;\n"
                              "        if (data[i] == '(') sum++;\n"
                              "        if (i == 3 && hash == HASH('b', 'o', 'o', 'm')) abort();\n"
                              "        while (i == 3 && hash == HASH('s', 'p', 'i', 'n')) {}\n"
                              "    }\n"
                              "    return sum;\n"
                              "}\n";
static const char harness[] = "#define MIX(h, c) (((h) + (c)) * 0x9E3779B97F4A7C15ull)\n"
                              "#define HASH(a, b, c, d) MIX(MIX(MIX(MIX(0, a), b), c), d)\n"
                              "#include \"../src/parse.c\"\n"
                              "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t n) {\n"
                              "    parse(data, n);\n"
                              "    return 0;\n"
                              "}\n";
static const char compile[] = "$(ls /usr/bin/clang-[0-9]* | sort -V | tail -n 1) -g "
                              "-fsanitize=address,fuzzer /work/fuzz/one.c -o /work/fuzz/out/one";

static struct {
    Config *config;
    Folder *job, *own, *public, *corpus;
    JobState *state;
    Json *input;
    Stop stop;
    bool cancel_on_progress;
    Step step;
    Outcome outcome;
    GError *error;
} rig;

static void ignore_log(void *context G_GNUC_UNUSED, LogLevel level G_GNUC_UNUSED,
                       LogCategory category G_GNUC_UNUSED, const char *line G_GNUC_UNUSED)
{
}

static void on_progress(void *context G_GNUC_UNUSED, const Json *progress)
{
    if (rig.cancel_on_progress && json_get_number(progress, "executions") > 1000)
        stop_request(&rig.stop);
}

static void build_fuzzer(void)
{
    g_autoptr(Folder) source = folder_make(rig.public, "src", NULL);
    g_autoptr(Folder) fuzz = folder_make(rig.public, "fuzz", NULL);
    g_autoptr(Folder) out = folder_make(fuzz, "out", NULL);
    g_autoptr(Json) recipe = recipe_new("c", "");
    recipe_add_fuzzer(recipe, "one", "one.c", NULL);
    cr_assert(folder_write_text(source, "parse.c", library, NULL) &&
              folder_write_text(fuzz, "one.c", harness, NULL) &&
              folder_write_json(fuzz, RECIPE_FILE, recipe, NULL));

    SandboxSpec spec = sandbox_spec_for(&rig.step);
    spec.mounts[0] = (SandboxMount){source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){fuzz, RECIPE_FUZZ_MOUNT, .writable = true};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, &rig.error);
    g_auto(SandboxResult) result = {0};
    SandboxCommand command = {.argv = STRINGS("sh", "-c", compile)};
    cr_assert(sandbox && sandbox_run(sandbox, &command, &result, &rig.error), "%s",
              rig.error ? rig.error->message : "");
    cr_assert_eq(result.status, 0, "%s", result.output->str);
}

static void set_up(void)
{
    g_autofree char *path = g_dir_make_tmp("sherpa-turns-XXXXXX", NULL);
    rig.config = config_load((char *[]){"SHERPA_SANDBOX=bwrap", NULL}, NULL);
    rig.job = folder_open(path, NULL);
    rig.own = folder_make(rig.job, "step", NULL);
    rig.public = folder_make(rig.own, "public", NULL);
    rig.corpus = corpus_open(rig.job, "one", NULL);
    g_autoptr(Json) stored = json_parse("{\"latest\": {\"build\": {\"folder\": \"step\"}}, "
                                        "\"sources\": {\"recipe.json\": \"step\"}}",
                                        -1, NULL);
    rig.state = state_read(stored);
    rig.input = json_parse("{\"fuzzer\": \"one\", \"seconds\": 2}", -1, NULL);
    rig.step = (Step){
        .name = "turn",
        .spec = spec_view(NULL),
        .input = rig.input,
        .state = rig.state,
        .config = rig.config,
        .stop = &rig.stop,
        .job = rig.job,
        .own = rig.own,
        .own_path = "step",
        .public = rig.public,
        .sink = {ignore_log, on_progress},
    };
    build_fuzzer();
}

static void tear_down(void)
{
    g_autofree char *name = g_path_get_basename(folder_path(rig.job));
    g_autoptr(Folder) parent = folder_open(g_get_tmp_dir(), NULL);
    cr_expect(tree_remove(parent, name, NULL));
}

TestSuite(turns, .init = set_up, .fini = tear_down);

static bool perform(NodeFunction *node)
{
    outcome_clear(&rig.outcome);
    rig.outcome = (Outcome){.facts = json_object()};
    return node(&rig.step, &rig.outcome, &rig.error);
}

static const Json *fact(const char *name)
{
    return json_get(rig.outcome.facts, name);
}

static void add_seed(const char *text)
{
    cr_assert(corpus_add(rig.corpus, text, strlen(text), NULL));
}

/* Does the router's part after a turn that found a new crash. */
static void record_new_crash(void)
{
    const Json *crash = json_first(fact("crashes"));
    cr_assert(*json_get_text(crash, "artifact"), "%s", rig.outcome.message);
    state_add_crash(rig.state, json_get_text(crash, "signature"));
    json_update(rig.input, crash);
}

Test(turns, crashing_seeds_are_got_past_and_then_left_out)
{
    add_seed("boom");
    add_seed("boom, and cut by max_len");
    cr_assert(folder_write_text(rig.corpus, "named by a user", "boom!", NULL));
    rig.step.spec.max_len = 8;
    cr_assert(perform(run_node));
    record_new_crash();

    json_set_number(rig.input, "seconds", 60);
    rig.cancel_on_progress = true;
    cr_assert_not(perform(run_node));
    cr_expect_eq(json_get_int(json_first(fact("crashes")), "hits"), 3);
    cr_expect_eq(json_length(json_get(fact("detail"), "crashing_seeds")), 3);

    state_replace(&state_add_fuzzer(rig.state, "one")->detail, json_copy(fact("detail")));
    g_clear_error(&rig.error);
    rig.stop.requested = false;
    cr_assert_not(perform(run_node));
    cr_expect_eq(json_length(fact("crashes")), 0);
}

Test(turns, further_callers_of_a_faulty_line_wait_until_the_first_prove_to_differ)
{
    const char *signature = "abort in parse:8";
    Turn turn = {.step = &rig.step, .fuzzer = &(Fuzzer){.name = "one"}};
    g_autofree char *next = g_strconcat(signature, " < next", NULL);
    for (int caller = 0; caller < 6; caller++) {
        cr_expect(turn_is_new_crash(&turn, next));
        g_autofree char *other = g_strdup_printf("%s < caller%d", signature, caller);
        state_add_crash(rig.state, other);
    }
    cr_expect_not(turn_is_new_crash(&turn, next));
    cr_expect(turn_is_new_crash(&turn, "abort in parse:99 < next"));
    rig.state->crashes->finding = "abort-00000001";
    cr_expect(turn_is_new_crash(&turn, next));
}

Test(turns, a_cancelled_turn_keeps_its_corpus_and_its_counts)
{
    json_set_number(rig.input, "seconds", 60);
    rig.cancel_on_progress = true;
    rig.step.spec.max_len = 3;
    cr_assert_not(perform(run_node));
    cr_expect(fault_is(rig.error, FAULT_CANCELLED));
    cr_expect(json_get_number(rig.outcome.facts, "executions") > 0);
    cr_expect_str_eq(json_get_text(fact("detail"), "run_error_kind"), "");
    CorpusSize size = corpus_size(rig.corpus);
    cr_expect(size.files > 0 && size.bytes <= 3 * size.files);
}

Test(turns, a_hang_whose_replay_the_deadline_cuts_short_is_possible)
{
    add_seed("spin");
    cr_assert(perform(run_node));
    record_new_crash();

    rig.stop.deadline = clock_monotonic() + 1;
    cr_assert(perform(triage_node));
    cr_expect_str_eq(json_get_text(fact("finding"), "verdict"), "possible");
    cr_expect_str_eq(json_get_text(fact("finding"), "function"), "parse");
    g_autofree char *path =
        g_build_filename(json_get_text(fact("finding"), "dir"), "crash_analysis.md", NULL);
    g_autoptr(GString) analysis = folder_read(rig.public, path, 1 << 20, NULL);
    cr_expect_not_null(strstr(analysis->str, "time ran out"));
}
