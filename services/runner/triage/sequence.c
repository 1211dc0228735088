#include "runner/triage/sequence.h"

#include <string.h>

#define MARK "#fuzzer-inputs 1\n"
#define MAX_TIMES 1000000000000
/* The entries of a list this short are worth cutting down, and too few to stand in for others. */
#define SHORT_LIST 8
/* For each entry. Every cut costs a process, and the list matters more than its bytes. */
#define MAX_FAILED_CUTS 12

static GArray *sequence_new(void)
{
    return g_array_new(false, false, sizeof(SequenceEntry));
}

static SequenceEntry *entry_at(const GArray *sequence, guint index)
{
    return &g_array_index(sequence, SequenceEntry, index);
}

static bool take_number(const char **at, char last, guint64 *number)
{
    char *end = NULL;
    if (!g_ascii_isdigit(**at))
        return false;
    *number = g_ascii_strtoull(*at, &end, 10);
    *at = end + 1;
    return *end == last;
}

GArray *sequence_parse(const GString *text)
{
    if (text->len < strlen(MARK) || memcmp(text->str, MARK, strlen(MARK)) != 0)
        return NULL;
    g_autoptr(GArray) sequence = sequence_new();
    const char *at = text->str + strlen(MARK), *end = text->str + text->len;
    for (guint64 times = 0, size = 0;
         take_number(&at, ' ', &times) && take_number(&at, '\n', &size) && times > 0 &&
         times <= MAX_TIMES && size < (guint64)(end - at) && at[size] == '\n';
         at += size + 1)
        g_array_append_vals(sequence, &(SequenceEntry){at, size, times}, 1);
    return sequence->len > 0 ? g_steal_pointer(&sequence) : NULL;
}

GString *sequence_text(const GArray *sequence)
{
    GString *text = g_string_new(MARK);
    for (guint i = 0; i < sequence->len; i++) {
        const SequenceEntry *entry = entry_at(sequence, i);
        char line[48];
        g_snprintf(line, sizeof line, "%" G_GUINT64_FORMAT " %zu\n", entry->times, entry->size);
        g_string_append(text, line);
        g_string_append_len(text, entry->bytes, (gssize)entry->size);
        g_string_append_c(text, '\n');
    }
    return text;
}

guint64 sequence_count(const GArray *sequence)
{
    guint64 count = 0;
    for (guint i = 0; i < sequence->len; i++)
        count += entry_at(sequence, i)->times;
    return count;
}

guint64 sequence_count_in(const GString *text)
{
    g_autoptr(GArray) sequence = sequence_parse(text);
    return sequence ? sequence_count(sequence) : 0;
}

typedef struct {
    GArray *best;
    SequenceTest *test;
    void *context;
    bool is_over;
    GStringChunk *cut_inputs;
} Search;

/* Takes the sequence over, and keeps it if it crashes. */
static bool offer(Search *search, GArray *sequence)
{
    SequenceResult result =
        search->is_over ? SEQUENCE_STOP : search->test(sequence, search->context);
    search->is_over = result == SEQUENCE_STOP;
    bool crashes = result == SEQUENCE_CRASHES;
    g_array_unref(crashes ? search->best : sequence);
    if (crashes)
        search->best = sequence;
    return crashes;
}

/* Leaves out entries from `start` up to `end`, and multiplies the times of the rest. */
static bool offer_without(Search *search, guint start, guint end, guint64 factor)
{
    if (search->is_over)
        return false;
    GArray *rest = g_array_remove_range(g_array_copy(search->best), start, end - start);
    for (guint i = 0; i < rest->len; i++)
        entry_at(rest, i)->times = MIN(entry_at(rest, i)->times * factor, MAX_TIMES);
    return offer(search, rest);
}

static bool offer_entry(Search *search, guint index, SequenceEntry entry)
{
    if (search->is_over)
        return false;
    GArray *changed = g_array_copy(search->best);
    *entry_at(changed, index) = entry;
    return offer(search, changed);
}

/* The usual causes: a few inputs just before, or the sheer number of calls. */
static void try_shortcuts(Search *search)
{
    guint length = search->best->len;
    for (guint kept = 1; kept < length; kept *= 32) {
        if (offer_without(search, 0, length - kept, 1))
            return;
        if (kept == 1 && offer_without(search, 0, length - 1, sequence_count(search->best)))
            return;
    }
}

/* If no half is enough, one of them run more often may be. */
static bool halve(Search *search)
{
    guint length = search->best->len, half = length / 2;
    for (guint64 factor = 1; factor <= 3 && length > SHORT_LIST; factor++) {
        if (offer_without(search, 0, half, factor) ||
            offer_without(search, half, length - 1, factor))
            return true;
    }
    return false;
}

static void drop_entries(Search *search)
{
    for (guint size = search->best->len; size > 1 && !search->is_over;) {
        size = (MIN(size, search->best->len) + 1) / 2;
        for (guint start = 0; start < search->best->len && !search->is_over;) {
            guint end = MIN(start + size, search->best->len);
            if (end - start == search->best->len || !offer_without(search, start, end, 1))
                start = end;
        }
    }
}

/* Of several entries that only count, one is enough. */
static void merge_repeats(Search *search)
{
    for (guint i = search->best->len; i-- > 0 && search->best->len <= SHORT_LIST;) {
        if (search->best->len > 1 && entry_at(search->best, i)->times > 1)
            offer_without(search, i, i + 1, 2);
    }
}

static void lower_times(Search *search, guint index)
{
    SequenceEntry entry = *entry_at(search->best, index);
    guint64 enough = entry.times;
    for (guint64 too_few = 0; enough - too_few > 1 && !search->is_over;) {
        entry.times = too_few ? too_few + (enough - too_few) / 2 : 1;
        *(offer_entry(search, index, entry) ? &enough : &too_few) = entry.times;
    }
}

static void cut_bytes(Search *search, guint index)
{
    int failures = 0;
    for (size_t size = entry_at(search->best, index)->size; size > 1 && !search->is_over;) {
        size = (MIN(size, entry_at(search->best, index)->size) + 1) / 2;
        for (size_t start = 0; start < entry_at(search->best, index)->size && !search->is_over;) {
            SequenceEntry entry = *entry_at(search->best, index);
            g_autoptr(GString) cut = g_string_new_len(entry.bytes, (gssize)entry.size);
            g_string_erase(cut, (gssize)start, (gssize)MIN(size, entry.size - start));
            entry.bytes = g_string_chunk_insert_len(search->cut_inputs, cut->str, (gssize)cut->len);
            entry.size = cut->len;
            if (offer_entry(search, index, entry))
                continue;
            if (++failures == MAX_FAILED_CUTS)
                return;
            start += size;
        }
    }
}

GString *sequence_shrink(const GArray *sequence, SequenceTest *test, void *context)
{
    g_autoptr(GStringChunk) cut_inputs = g_string_chunk_new(4096);
    Search search = {g_array_copy((GArray *)sequence), test, context, .cut_inputs = cut_inputs};
    try_shortcuts(&search);
    while (halve(&search))
        continue;
    drop_entries(&search);
    merge_repeats(&search);
    for (guint i = 0; i < search.best->len; i++)
        lower_times(&search, i);
    for (guint i = 0; i < search.best->len && search.best->len <= SHORT_LIST; i++)
        cut_bytes(&search, i);
    g_autoptr(GArray) best = search.best;
    return sequence_text(best);
}
