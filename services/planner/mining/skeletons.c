#include "planner/mining/skeletons.h"

#include "planner/mining/keywords.h"

#define MAX_OPENINGS 12
#define BODY_BYTES 160

/* Small numbers of two and of four bytes, little-endian and big-endian. */
static const struct {
    int width;
    int lowest; /* the position of a number's lowest byte */
} layouts[] = {{2, 0}, {2, 1}, {4, 0}, {4, 3}};

static GBytes *skeleton_of(const GString *opening, int width, int lowest)
{
    GString *bytes = g_string_new_len(opening->str, (gssize)opening->len);
    for (int i = 0; i < BODY_BYTES; i++)
        g_string_append_c(bytes, (char)(i % width == lowest ? 8 - i / width % 8 : 0));
    return g_string_free_to_bytes(bytes);
}

GPtrArray *skeletons_make(const Samples *samples, const Api *api)
{
    g_auto(Keywords) keywords = {0};
    keywords_gather(&keywords, samples, api);
    const GPtrArray *openings = keywords.openings->len ? keywords.openings : keywords.markers;
    GPtrArray *skeletons = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < MIN(openings->len, MAX_OPENINGS); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(layouts); j++)
            g_ptr_array_add(skeletons,
                            skeleton_of(openings->pdata[i], layouts[j].width, layouts[j].lowest));
    }
    return skeletons;
}
