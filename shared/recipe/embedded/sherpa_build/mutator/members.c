/*
 * Edits text by its brackets, quotes, separators and tags, so that the rest of it stays
 * well-formed.
 *
 * A text is read as groups of members. A group is what a pair of brackets or tags encloses, or the
 * whole text, whose members are its lines. A member may have a key, and then a value. Members of
 * earlier inputs are kept by the key that they stood under, and come back under that key.
 */
#include "mutator.h"

#include <string.h>

#define MAX_PARTS 512
#define MAX_PIECE_BYTES 400
#define MAX_NEW_DEPTH 4
#define SHELVES 128
#define SHELF_LENGTH 16

typedef struct Group Group;

typedef struct {
    size_t start, value, end; /* with no key, the value is all of it */
    Span key;
    Group *group;
} Member;

struct Group {
    uint8_t opener; /* a bracket, '<' for an element, or 0 for the whole text */
    size_t inside;
    Span key; /* the nearest that it stands under */
    Member *owner;
    Member *first;
};

typedef struct {
    Span text;
    Member members[MAX_PARTS];
    Group groups[MAX_PARTS + 1];
    size_t member_count, group_count;
} Layout;

typedef struct {
    uint8_t data[MAX_PIECE_BYTES];
    size_t size; /* more than there is room for, if it has overflowed */
} Piece;

/* ---- Reading ---- */

static Member *open_member(Layout *layout, Group *group, size_t at)
{
    Member *member = &layout->members[layout->member_count++];
    *member = (Member){at, at, at, {0}, group};
    group->first = group->first ? group->first : member;
    return member;
}

static Group *open_group(Layout *layout, Member *owner, uint8_t opener, size_t inside)
{
    Group *group = &layout->groups[layout->group_count++];
    *group = (Group){opener, inside, owner->key.size ? owner->key : owner->group->key, owner, NULL};
    return group;
}

static bool has_room(const Layout *layout)
{
    return layout->member_count < MAX_PARTS && layout->group_count <= MAX_PARTS;
}

static Span word_at(Span text, size_t at)
{
    size_t end = at;
    while (end < text.size && (sherpa_is_letter(text.data[end]) || text.data[end] == '-'))
        end++;
    return (Span){text.data + at, end - at};
}

/* A quote that is not closed in its line is a character like any other. */
static size_t past_quoted(Span text, size_t at)
{
    for (size_t end = at + 1; end < text.size && text.data[end] != '\n'; end++) {
        if (text.data[end] == text.data[at])
            return end + 1;
        end += text.data[end] == '\\';
    }
    return at + 1;
}

static void read_brackets(Layout *layout)
{
    Span text = layout->text;
    Group *group = layout->groups;
    Member *member = NULL;
    for (size_t at = 0, next = 1; at < text.size && has_room(layout); at = next++) {
        uint8_t byte = text.data[at];
        if (byte == ',' || byte == ';' || (byte == '\n' && !group->opener)) {
            member = group->opener || byte == '\n' ? NULL : member;
        } else if ((byte == '}' || byte == ']' || byte == ')') && group->owner) {
            member = group->owner;
            member->end = next;
            group = member->group;
        } else if (byte > ' ') {
            member = member ? member : open_member(layout, group, at);
            member->end = next = byte == '"' || byte == '\'' ? past_quoted(text, at) : next;
            if ((byte == ':' || byte == '=') && member->value == member->start) {
                member->key = word_at(text, member->start + (text.data[member->start] == '"'));
                member->value = next;
            } else if (byte == '{' || byte == '[' || byte == '(') {
                group = open_group(layout, member, byte, next);
                member = NULL;
            }
        }
    }
}

static void read_tags(Layout *layout)
{
    Span text = layout->text;
    Group *group = layout->groups;
    for (size_t at = 0, end = 1; at + 1 < text.size && has_room(layout); at = end++) {
        if (text.data[at] != '<')
            continue;
        while (end < text.size && text.data[end - 1] != '>')
            end++;
        if (text.data[at + 1] == '/' && group->owner) {
            group->owner->end = end;
            group = group->owner->group;
            continue;
        }
        Member *member = open_member(layout, group, at);
        member->key = word_at(text, at + 1);
        member->end = end;
        if (member->key.size && text.data[end - 2] != '/')
            group = open_group(layout, member, '<', end);
    }
}

/* ---- Writing ---- */

static void put(Piece *piece, Span bytes)
{
    if (bytes.size && piece->size + bytes.size <= sizeof piece->data)
        memcpy(piece->data + piece->size, bytes.data, bytes.size);
    piece->size += bytes.size;
}

static void put_text(Piece *piece, const char *text)
{
    put(piece, (Span){(const uint8_t *)text, strlen(text)});
}

/* Mostly small, since a number often counts or refers to other members. */
static void put_number(Piece *piece)
{
    static const char *const numbers[] = {"0",   "1",     "2",          "3",         "4",
                                          "8",   "16",    "64",         "0.5",       "-1",
                                          "1e9", "65536", "2147483647", "4294967296"};
    put_text(piece,
             numbers[sherpa_random(sherpa_random(4) ? 1 + sherpa_random(3) : COUNT(numbers))]);
}

static Span draw_key(Span parent)
{
    Span key = sherpa_random(16) ? sherpa_keys_within(parent) : (Span){0};
    key = key.size ? key : sherpa_keys_any();
    return key.size ? key : (Span){(const uint8_t *)"a", 1};
}

/* The words within a key may as well be the values that it takes. */
static void put_scalar(Piece *piece, Span key, const char *quote)
{
    Span word = sherpa_keys_within(key);
    size_t kind = word.size && sherpa_random(4) ? 0 : sherpa_random(8);
    if (kind < 2) {
        word = word.size ? word : draw_key(key);
        quote = word.data[0] <= '9' ? "" : quote;
        put_text(piece, quote);
        put(piece, word);
        put_text(piece, quote);
    } else if (kind < 3) {
        put_text(piece, sherpa_random(4) ? "true" : sherpa_random(2) ? "false" : "null");
    } else {
        put_number(piece);
    }
}

static void put_value(Piece *piece, Span key, int depth);

static void put_pair(Piece *piece, Span parent, int depth)
{
    Span key = draw_key(parent);
    put_text(piece, "\"");
    put(piece, key);
    put_text(piece, "\":");
    put_value(piece, key, depth + 1);
}

static void put_value(Piece *piece, Span key, int depth)
{
    static const size_t lengths[] = {1, 1, 2, 3, 3, 4, 4, 16};
    bool nests = depth < MAX_NEW_DEPTH && sherpa_random(8) < (sherpa_keys_within(key).size ? 6 : 1);
    bool is_list = sherpa_random(nests ? 2 : 4) == 0;
    put_text(piece, is_list ? "[" : "");
    size_t start = piece->size;
    if (nests) {
        put_text(piece, "{");
        for (size_t pairs = sherpa_random(4) ? 1 : sherpa_random(4); pairs--;) {
            put_pair(piece, key, depth);
            put_text(piece, pairs ? "," : "");
        }
        put_text(piece, "}");
    } else {
        put_scalar(piece, key, "\"");
    }
    if (piece->size > sizeof piece->data)
        return;
    Span first = {piece->data + start, piece->size - start};
    for (size_t left = is_list && !nests ? lengths[sherpa_random(COUNT(lengths))] : 1; --left;) {
        put_text(piece, ",");
        put(piece, first);
    }
    put_text(piece, is_list ? "]" : "");
}

static void put_attribute(Piece *piece, Span element)
{
    Span key = draw_key(element);
    put_text(piece, " ");
    put(piece, key);
    put_text(piece, "=\"");
    put_scalar(piece, key, "");
    put_text(piece, "\"");
}

static void put_element(Piece *piece, Span parent, int depth)
{
    Span key = draw_key(parent);
    put_text(piece, "<");
    put(piece, key);
    if (sherpa_random(3) == 0)
        put_attribute(piece, key);
    put_text(piece, ">");
    if (depth < MAX_NEW_DEPTH && sherpa_keys_within(key).size && sherpa_random(2))
        put_element(piece, key, depth + 1);
    else
        put_scalar(piece, key, "");
    put_text(piece, "</");
    put(piece, key);
    put_text(piece, ">");
}

/* A line is written as its neighbour is. A section's keys are those within its title. */
static void put_line(Piece *piece, const Layout *layout, const Member *neighbour)
{
    const uint8_t *text = layout->text.data;
    Span title = {0};
    for (const Member *member = layout->members; member <= neighbour; member++) {
        if (!member->group->opener && text[member->start] == '[')
            title = word_at(layout->text, member->start + 1);
    }
    Span key = draw_key(title);
    put(piece, key);
    put_text(piece, neighbour->key.size && text[neighbour->value - 1] == ':' ? ": " : "=");
    put_scalar(piece, key, "");
}

/* ---- Members of earlier inputs ---- */

static Piece *shelf_for(const Group *group)
{
    static Piece shelves[SHELVES][SHELF_LENGTH];
    size_t hash = group->opener;
    for (size_t i = 0; i < group->key.size; i++)
        hash = hash * 31 + group->key.data[i];
    return shelves[hash % SHELVES];
}

static Span text_of(const Layout *layout, size_t start, size_t end)
{
    return (Span){layout->text.data + start, end - start};
}

static void keep(const Layout *layout, const Member *member)
{
    Piece *place = shelf_for(member->group) + sherpa_random(SHELF_LENGTH);
    if (member->end - member->start > sizeof place->data)
        return;
    place->size = 0;
    put(place, text_of(layout, member->start, member->end));
}

static void put_kept(Piece *piece, const Group *group)
{
    const Piece *kept = shelf_for(group) + sherpa_random(SHELF_LENGTH);
    put(piece, (Span){kept->data, kept->size});
}

/* ---- Editing ---- */

typedef struct {
    size_t start, end;
    Piece piece;
} Edit;

static const char *separator_of(const Group *group)
{
    return group->opener == '<' ? "" : group->opener ? "," : "\n";
}

static const Member *draw_member(const Layout *layout)
{
    return &layout->members[sherpa_random(layout->member_count)];
}

static void insert_first(Edit *edit, const Group *group)
{
    edit->start = edit->end = group->inside;
    if (edit->piece.size && group->first)
        put_text(&edit->piece, separator_of(group));
}

static void insert_new(Edit *edit, const Layout *layout, const Group *group)
{
    if (!group->opener) {
        const Member *line = draw_member(layout);
        while (line->group->owner)
            line = line->group->owner;
        edit->start = edit->end = line->end;
        put_text(&edit->piece, "\n");
        put_line(&edit->piece, layout, line);
        return;
    }
    if (group->opener == '<' && sherpa_random(3) == 0) {
        edit->start = edit->end = group->owner->start + 1 + group->key.size;
        put_attribute(&edit->piece, group->key);
        return;
    }
    if (group->opener == '<')
        put_element(&edit->piece, group->key, 0);
    else if (group->opener == '{')
        put_pair(&edit->piece, group->key, 0);
    else
        put_value(&edit->piece, group->key, 0);
    insert_first(edit, group);
}

/* With the separator that follows it, or else the one before it. */
static void remove_member(Edit *edit, const Layout *layout, const Member *member)
{
    edit->start = member->start;
    edit->end = member->end;
    for (size_t i = 0; i < layout->member_count; i++) {
        const Member *other = &layout->members[i];
        if (other->group == member->group && other < member) {
            edit->start = other->end;
        } else if (other->group == member->group && other > member) {
            edit->start = member->start;
            edit->end = other->start;
            return;
        }
    }
}

static void draw_edit(Edit *edit, const Layout *layout)
{
    /* A text that is one member is a document of its own, and takes no further line. */
    size_t first = layout->group_count > 1 && sherpa_random(layout->group_count + 4) > 0;
    const Group *group = &layout->groups[first + sherpa_random(layout->group_count - first)];
    const Member *member = draw_member(layout), *other = draw_member(layout);
    size_t kind = sherpa_random(sherpa_keys_nest() ? 24 : 16);
    edit->start = member->value;
    edit->end = member->end;
    if (kind < 2) {
        remove_member(edit, layout, member);
    } else if (kind < 4) {
        edit->end = edit->start = member->start;
        for (size_t copies = sherpa_random(4) ? 1 : 1 + sherpa_random(20); copies--;) {
            put(&edit->piece, text_of(layout, member->start, member->end));
            put_text(&edit->piece, separator_of(member->group));
        }
    } else if (kind < 6) {
        put(&edit->piece, text_of(layout, other->value, other->end));
    } else if (kind < 8) {
        edit->start = member->start;
        put_kept(&edit->piece, member->group);
    } else if (kind < 12) {
        put_kept(&edit->piece, group);
        insert_first(edit, group);
    } else if (kind < 14 && member->group->opener != '<') {
        put_value(&edit->piece, member->key.size ? member->key : member->group->key, 0);
    } else {
        insert_new(edit, layout, group);
    }
}

bool sherpa_members_edit(Buffer *text)
{
    static Layout layout;
    layout.text = (Span){text->data, strnlen((const char *)text->data, text->size)};
    layout.groups[0] = (Group){0};
    layout.group_count = 1;
    layout.member_count = 0;
    if (layout.text.size && text->data[0] == '<' && memmem(text->data, layout.text.size, "</", 2))
        read_tags(&layout);
    else
        read_brackets(&layout);
    if (!layout.member_count)
        return false;

    Edit edit;
    edit.piece.size = 0;
    draw_edit(&edit, &layout);
    keep(&layout, draw_member(&layout));
    Span piece = {edit.piece.data, edit.piece.size};
    return piece.size <= sizeof edit.piece.data && (piece.size || edit.start < edit.end) &&
           sherpa_splice(text, edit.start, edit.end, piece);
}
