/* The files of a repository, and what their paths tell of them. */
#pragma once

#include "apimodel/api.h"
#include "workspace/sharing.h"

/* Where a file lies, by the names in its path. */
typedef enum {
    PLACE_FUZZING = 1 << 0,
    PLACE_TESTS = 1 << 1,   /* tests, examples and their data */
    PLACE_FOREIGN = 1 << 2, /* another project's code, such as a test framework */
} Place;

typedef struct {
    char *path;
    const char *name;      /* the end of `path` */
    const char *extension; /* the end of `name`, without the dot; may be empty */
    gint64 size;
    unsigned places; /* Place */
} Listed;

typedef struct {
    const Folder *repository;
    GPtrArray *files; /* Listed, in the order of their paths; none is empty or hidden */
} Samples;

/*
 * Lists the repository's files; it must outlive the result. Unless `with_fuzzing` is set, whatever
 * belongs to the repository's own fuzzing is passed over unread.
 */
MUST_CHECK Samples *samples_list(const Folder *repository, bool with_fuzzing, GError **error);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Forgets the withheld files, so that no seed, word or phrase comes from one. */
void samples_keep_shared(Samples *samples, const Sharing *sharing);

/* Whether its extension is in a list of lower-case words with spaces between them. */
bool listing_is(const Listed *file, const char *extensions);

#define LISTING_CODE_EXTENSIONS "c h cc cpp cxx hh hpp hxx inc inl ipp java"

/* The first `limit` bytes, which a terminator follows. Empty if the file cannot be read. */
GString *listing_read(const Samples *samples, const Listed *file, size_t limit);

/* At most `most` of the items, at even steps, since neighbours tend to be alike. Shares them. */
GPtrArray *listing_spread(const GPtrArray *items, guint most);

/*
 * How much to read of each of the files so that all together stay within `budget` bytes. Small
 * files are read whole, and the large ones share the rest.
 */
size_t listing_share(const GPtrArray *files, size_t budget);

/* An empty array that frees its GString items. */
GPtrArray *listing_new_strings(void);

/* An array of GString: the sources and headers in the folders that hold the API's code. */
GPtrArray *listing_sources(const Samples *samples, const Api *api);
