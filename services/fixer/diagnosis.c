#include "fixer/diagnosis.h"

#include "agent/failure.h"
#include "base/text.h"
#include "recipe/recipe.h"

#include <string.h>

#define MAX_CAUSE_CHARACTERS 400
#define MAX_COMMAND_CHARACTERS 600
#define FINGERPRINT_DIGITS 16

#define AT_A_LINE "^\\S.*:\\d+:\\d+: (fatal )?error: "
#define EDIT_RECIPE "fuzz/" RECIPE_FILE
#define NOTE "build.py: note: "
#define COMMAND_NOTE NOTE "the command was: "

/* How a script says that something is not installed. */
#define LACKS                                                                                  \
    "(?i)not (be )?found|(not|n't|unable to) (find|met|locate)|missing|install|\\bneeds?\\b"   \
    "|\\brequires?\\b|is required|no such file|no module named|have been found|could be found" \
    "|undefined macro"
#define NAME_PACKAGE "Name what the build asks for in fuzz/" RECIPE_PACKAGES_FILE

typedef struct {
    const char *pattern; /* of one line */
    const char *code;    /* for a failure of the source */
    const char *remedy;  /* NULL is the usual advice of the fault */
    Fault fault;         /* for a failure of the machine, which has no `code` here */
    /* If set, `remedy` speaks of a package, and this serves where the cause shows no lack. */
    const char *other_remedy;
    bool lacks_package;
} Symptom;

/*
 * A line is read as the first symptom that it matches. A resume takes edits under fuzz/ but keeps
 * the checkout, so a remedy that changes the repository must ask for a new job.
 */
static const Symptom symptoms[] = {
    /* These come first because a compiler quotes the repository, which may say anything. */
    {AT_A_LINE "'((?i)win(dows|sock2?)|io|conio|direct|tchar|arm_\\w+|mach/.*)\\.h' file not found",
     "missing_source_file",
     "That header is of another platform. Name the source under library.exclude in " EDIT_RECIPE
     ", or define the macro that leaves the header out under library.flags, and resume."},
    {AT_A_LINE "'([^/]*((?i)config|version|export)[^/]*|.*\\.(inc|def))' file not found",
     "missing_source_file",
     "The project's own build should write that file. Set library.system and library.options "
     "in " EDIT_RECIPE " to what makes it, or name its folder under include_dirs, and resume."},
    {AT_A_LINE "'.*' file not found", "missing_source_file",
     "Name the package that has this header in fuzz/" RECIPE_PACKAGES_FILE
     ", or its folder under include_dirs in " EDIT_RECIPE ", and resume.",
     .lacks_package = true},
    {AT_A_LINE, "compile_error",
     "Correct the code and start a new job, or add the flags that it needs in " EDIT_RECIPE
     " and resume."},

    {"^\\S.*\\.java:\\d+: error: package \\S+ does not exist", "missing_source_file",
     "Name the jar that has it as group:artifact:version under library.dependencies in " EDIT_RECIPE
     ", and resume."},
    {"^\\S.*\\.java:\\d+: error: ", "compile_error",
     "Correct the code and start a new job, or change library.flags or library.exclude "
     "in " EDIT_RECIPE " and resume."},

    {"cannot resolve .*(Could not transfer|Unknown host|Connect(ion)? (to|refused|timed))",
     .fault = FAULT_REGISTRY,
     .remedy = "Check the network, and the mirror and proxy in Maven's settings.xml."},
    {"cannot resolve ", "missing_source_file",
     "Sherpa asks only Maven Central and the repositories in Maven's settings.xml. Add one there, "
     "or set library.system to sources and list library.dependencies in " EDIT_RECIPE
     ", and resume."},
    {"asks for Java \\d+, and the JDK", "compile_error",
     "Give the sandbox a newer JDK, or try this one with \"-source\" and its version under "
     "library.flags in " EDIT_RECIPE "."},
    {"is an Android project|and only Java can be built", "missing_build_script",
     "If a module of it is plain Java, name that with --subdir."},
    {"no JDK was found", "script_error",
     "Install a JDK and Maven: `scripts/setup java` does, as do the packages default-jdk-headless "
     "and maven."},
    {"is no valid build file|cannot generate the sources", "script_error",
     "Correct the build and start a new job."},

    {"(?i)no space left on device|disk quota exceeded|cannot allocate memory|: out of memory"
     "|cannot fork|fork: .*resource temporarily unavailable|the compiler was killed",
     .fault = FAULT_RESOURCE_EXHAUSTED},
    {"passed the time limit of", .fault = FAULT_BUILD_TIMEOUT},
    {"(?i)cannot connect to the docker daemon|is the docker daemon running",
     .fault = FAULT_DOCKER_DAEMON},
    {"(?i)buildkit is enabled but|buildx component is missing", .fault = FAULT_BUILDKIT},
    {"(?i)lookup \\S+.*: (no such host|server misbehaving)", .fault = FAULT_REGISTRY_DNS},
    {"(?i)tls handshake timeout", .fault = FAULT_REGISTRY_TLS},
    {"(?i)pull access denied|manifest unknown|failed to resolve source metadata",
     .fault = FAULT_REGISTRY},
    {"(?i)could(n't| not) resolve host|failure in name resolution|network is unreachable",
     .fault = FAULT_REGISTRY,
     .remedy = "A build has no network. Add what it downloads to the repository, or turn the "
               "download off under library.options in " EDIT_RECIPE "."},

    {"the submodule .* is empty$", "missing_source_file",
     "Run `git submodule update --init --recursive` in a local folder, or see the job's log for "
     "why it was not fetched, and start a new job."},
    {"found no library code", "no_fuzzer_binaries",
     "Name the library's folder with --subdir, or its files under library.include in " EDIT_RECIPE
     "."},
    {"the build made none of the public API", "no_fuzzer_binaries",
     "Put the option or target that builds the library under library.options in " EDIT_RECIPE
     ", or set library.system to sources, and resume."},
    {"the recipe lists no fuzzers|^built 0 fuzzers", "no_fuzzer_binaries",
     "Write a harness and list it under fuzzers in " EDIT_RECIPE "."},
    {"can't open file .*build\\.py|no makefile found|does not appear to contain CMakeLists",
     "missing_build_script",
     "Name the library's folder with --subdir, or set library.system to auto in " EDIT_RECIPE "."},
    {"no such source (file|folder)|error: no such file or directory|Cannot find source file"
     "|No rule to make target",
     "missing_source_file",
     "Restore the file and start a new job, or correct its path in " EDIT_RECIPE " and resume."},
    {"undefined (hidden )?(symbol|reference)|duplicate symbol|multiple definition of"
     "|cannot find -l|unable to find library|\\bld(\\.\\w+)?: error: |linker command failed",
     "link_error",
     "Add what defines the symbol under harness.libraries or library.include in " EDIT_RECIPE
     ", and resume.",
     .lacks_package = true},
    {"^clang\\S*: error: |^(fatal )?error: ", "compile_error",
     "Correct the flags in " EDIT_RECIPE ", and resume."},
    {"is not a valid recipe", "script_error", "Correct " EDIT_RECIPE ", and resume."},
    {"^" RECIPE_ERROR_MARK "\\w+ could not build the project: |: \\*\\*\\* |^\\w+Error: ",
     "script_error", NAME_PACKAGE " or install it, and resume.",
     .other_remedy = "Correct that step of the build and start a new job, or turn it off under "
                     "library.options in " EDIT_RECIPE " and resume."},
    {"^" RECIPE_ERROR_MARK "configure failed: "
     "|^CMake Error|: (command )?not found$|was not found; |^make.*: No such file"
     "|^(\\S+:\\d+:\\d+: )?ERROR: |^(configure|auto\\w+|aclocal)\\S*: error: "
     "|^Makefile\\.am\\S*: error: ",
     "script_error",
     NAME_PACKAGE " or install it, or change library.options in " EDIT_RECIPE ", and resume.",
     .other_remedy =
         "Change library.options or library.drop_options in " EDIT_RECIPE ", and resume."},
};

static const Symptom unknown = {
    .code = "unknown_build_failure",
    .remedy = "Run fuzz/build.py by hand to look into it, and adjust " EDIT_RECIPE ".",
};

static const char *const noise[] = {
    "/tmp/[^\\s/:]+(/[^\\s/:]*-[0-9a-f]{6}\\.o)?",
    "\\b[0-9a-f]{16}\\.o\\b",
    "0x[0-9a-fA-F]+",
    "\\b\\d+(\\.\\d+)?(m?s)?\\b",
    NULL,
};

static bool is_infrastructure(const Symptom *symptom)
{
    return symptom->code == NULL;
}

static GPtrArray *compile_symptoms(void)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(symptoms); i++)
        g_ptr_array_add(patterns, g_regex_new(symptoms[i].pattern, 0, 0, NULL));
    return patterns;
}

static const Symptom *symptom_of(const GPtrArray *patterns, const char *line)
{
    bool is_silent = failure_quotes_source(line) || g_str_has_prefix(line, NOTE);
    for (guint i = 0; i < patterns->len && !is_silent; i++) {
        if (g_regex_match(patterns->pdata[i], line, 0, NULL))
            return &symptoms[i];
    }
    return NULL;
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

/* CMake ends its first line with a colon, and gives the reason indented below. */
static char *cause_at(char *const *line)
{
    g_autoptr(GString) text = g_string_new(*line);
    bool continued = g_str_has_suffix(*line, ":");
    for (line++; continued && *line && (**line == ' ' || **line == '\0'); line++)
        g_string_append_printf(text, " %s", *line);
    g_autofree char *joined = g_strstrip(replace(text->str, "^" RECIPE_ERROR_MARK "|\\s+", " "));
    return text_printable(joined, -1, MAX_CAUSE_CHARACTERS);
}

/* Each account names its command below its errors. */
static char *command_after(char *const *line)
{
    for (line++; *line && !g_str_has_prefix(*line, RECIPE_ERROR_MARK); line++) {
        if (g_str_has_prefix(*line, COMMAND_NOTE))
            return text_printable(*line + strlen(COMMAND_NOTE), -1, MAX_COMMAND_CHARACTERS);
    }
    return NULL;
}

static char *fingerprint_of(const char *errors)
{
    g_autofree char *pattern = g_strjoinv("|", (char **)noise);
    g_autofree char *quiet = replace(errors, pattern, "#");
    g_auto(GStrv) lines = g_strsplit(quiet, "\n", -1);
    qsort(lines, g_strv_length(lines), sizeof *lines, text_compare);

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (char **line = lines; *line; line++) {
        if (line == lines || !g_str_equal(*line, line[-1]))
            g_checksum_update(checksum, (const guchar *)*line, (gssize)strlen(*line) + 1);
    }
    return g_strndup(g_checksum_get_string(checksum), FINGERPRINT_DIGITS);
}

/* What a log with no known symptom has to say: build.py's own verdict, or else its last words. */
static char *const *telling_line(char *const *lines)
{
    if (*lines && g_str_has_prefix(*lines, RECIPE_ERROR_MARK))
        return lines;
    char *const *last = NULL;
    for (char *const *line = lines; *line; line++)
        last = **line ? line : last;
    return last;
}

Diagnosis diagnose(const char *log)
{
    g_autoptr(GPtrArray) patterns = compile_symptoms();
    g_auto(GStrv) lines = text_lines(diagnosis_evidence(log));
    g_autoptr(GString) errors = g_string_new("");
    const Symptom *verdict = &unknown;
    char *const *telling = telling_line(lines);

    for (char **line = lines; *line; line++) {
        const Symptom *symptom = symptom_of(patterns, *line);
        if (!symptom)
            continue;
        g_autofree char *cause = cause_at(line);
        g_string_append_printf(errors, "%s\n", cause);
        /* The first error counts, but a failing machine explains whatever went wrong around it. */
        if (verdict == &unknown || (is_infrastructure(symptom) && !is_infrastructure(verdict))) {
            verdict = symptom;
            telling = line;
        }
    }

    char *cause = telling ? cause_at(telling) : g_strdup("the build printed nothing");
    bool infrastructure = is_infrastructure(verdict);
    const char *other_kind = verdict == &unknown ? "unknown" : "source";
    bool shows_lack = verdict->other_remedy && g_regex_match_simple(LACKS, cause, 0, 0);
    const char *remedy =
        verdict->other_remedy && !shows_lack ? verdict->other_remedy : verdict->remedy;
    return (Diagnosis){
        .kind = infrastructure ? "infra" : other_kind,
        .code = infrastructure ? fault_name(verdict->fault) : verdict->code,
        .cause = cause,
        .command = telling ? command_after(telling) : NULL,
        .remedy = remedy ? remedy : fault_advice(verdict->fault),
        .lacks_package = verdict->lacks_package || shows_lack,
        .fingerprint = fingerprint_of(errors->len > 0 ? errors->str : cause),
    };
}

bool diagnosis_is_infrastructure(const Diagnosis *diagnosis)
{
    return g_str_equal(diagnosis->kind, "infra");
}

const char *diagnosis_evidence(const char *log)
{
    const char *mark = strstr(log, RECIPE_ERROR_MARK);
    return mark ? mark : log;
}

void diagnosis_clear(Diagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->cause, g_free);
    g_clear_pointer(&diagnosis->command, g_free);
    g_clear_pointer(&diagnosis->fingerprint, g_free);
}
