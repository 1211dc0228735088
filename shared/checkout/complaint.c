#include "checkout/complaint.h"

#include "base/text.h"

#define FLAGS (G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW)
#define DISCOVERY "/info/refs?service=git-upload-pack"

/* The first row that matches decides. */
static const struct {
    const char *pattern;
    const char *cause;
    const char *remedy;
    Fault fault; /* if not FAULT_SOURCE */
} complaints[] = {
    [COMPLAINT_NO_GIT] = {"^(prlimit|timeout): failed to", "the sandbox has no Git", "install git",
                          FAULT_SANDBOX},
    [COMPLAINT_DISK_FULL] = {"^(fatal|error): .*(No space left|quota exceeded|Out of diskspace)",
                             "the disk is full", "choose an output folder with more room",
                             FAULT_RESOURCE_EXHAUSTED},
    [COMPLAINT_REDIRECT] = {"returned error: 30[12378]", "it redirects too often",
                            "give the repository's present URL"},
    [COMPLAINT_NOT_SHALLOW] = {"does not support shallow", "the server sends no partial history",
                               "clone it yourself and give the folder"},
    [COMPLAINT_UNKNOWN_REF] = {"couldn't find remote ref|not our ref|unadvertised object|"
                               "Needed a single revision|no such remote ref",
                               "the revision is unknown", "check --ref"},
    [COMPLAINT_CREDENTIALS] = {"Authentication failed|could not read (Username|Password)|"
                               "returned error: 40[13]",
                               "the repository is private or missing, and the server accepted no "
                               "credentials",
                               "check the URL, and put a user name and a token in it or in "
                               "SHERPA_GIT_CREDENTIALS"},
    [COMPLAINT_SSH] = {"Host key verification|Permission denied \\(|ssh: not found",
                       "the sandbox has no SSH keys",
                       "give an https URL, or clone it yourself and give the folder"},
    [COMPLAINT_NO_REPOSITORY] = {"repository .*not found|not appear to be a git repository|"
                                 "is this a git repository|not exported|returned error: 404",
                                 "there is no Git repository at that address", "check the URL"},
    [COMPLAINT_CERTIFICATE] = {"certificate (verif|problem|subject)",
                               "the server's certificate is not trusted",
                               "add its authority to the system's or the runtime image's, or clone "
                               "it yourself and give the folder"},
    [COMPLAINT_UNREACHABLE] =
        {"unable to (access|connect|look up)|Could not resolve|connect to host|"
         "Connection (reset|closed)|hung up|early EOF|RPC failed",
         "the server cannot be reached or broke off",
         "check the URL, the network and any proxy, and try again"},
    [COMPLAINT_OTHER] = {"", "Git failed", "check that `git clone` can fetch it"},
};

Complaint complaint_classify(const char *output)
{
    Complaint complaint = 0;
    while (complaint < COMPLAINT_OTHER &&
           !g_regex_match_simple(complaints[complaint].pattern, output, FLAGS, 0))
        complaint++;
    return complaint;
}

/* The first group of the first match, or NULL. */
static char *extract(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *complaint_line(const char *output)
{
    char *line =
        extract("^(?:fatal: |error: )?(?:unable to access '.*?': )?(.*[^" RAW_SPACE ".:])", output);
    return line ? line : g_strdup("no message");
}

bool complaint_explain(Complaint complaint, const char *location, const char *line, GError **error)
{
    Fault fault = complaints[complaint].fault;
    return fail(error, fault ? fault : FAULT_SOURCE, "cannot fetch %s: %s (%s); %s", location,
                complaints[complaint].cause, line, complaints[complaint].remedy);
}

char *complaint_redirect(const char *trace, const char *location)
{
    g_autofree char *header = extract("<= Recv header: Location: *([^" RAW_SPACE "]+)", trace);
    g_autofree char *request = g_build_path("/", location, DISCOVERY, NULL);
    g_autofree char *target =
        header ? g_uri_resolve_relative(request, header, G_URI_FLAGS_ENCODED, NULL) : NULL;
    return target ? extract("^(.*)/info/refs(\\?service=git-upload-pack)?$", target) : NULL;
}
