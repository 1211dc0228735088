"""The real sherpa-index, on small libraries that each show a few things."""

import pytest
from rigs.indexer import Model, index

HEADER = """
#include <stddef.h>
#include <stdio.h>
#define BOX_VERSION "1.0"
#define BOX_MODE_FAST 1
#define BOX_MODE_SMALL (1 << 1)
#define BOX_MODE_SAFE (BOX_MODE_SMALL << 1)
#define BOX_MODE_GONE 8
#undef BOX_MODE_GONE

#define BOX_LEVEL_MAX 9

#define BOX_OK 0

typedef struct box { struct box *next; int cells[4], fd; char *text; FILE *input;
                     void (*seen)(void *user, const char *text, size_t len); } box;
typedef void SHELF;
typedef enum { BOX_FAILED, BOX_STATUS_OK } box_status;
typedef enum { BOX_ERROR_NONE, BOX_ERROR_FULL } box_error;
typedef int box_reader(void *data, unsigned char *buffer, size_t size, size_t *size_read);

int box_init_(box *b, int level, const char *version, int size);
#define box_init(level, b) box_init_((b), (level), BOX_VERSION, (int)sizeof(box))
int box_name_sized(box *b, const char *name, size_t length);
#define box_name(b, name) box_name_sized(b, name, strlen(name))
#define box_twice(b) (box_reset(b), box_reset(b))
#define box_fill(b, array) box_name_sized(b, array, sizeof(array))
void box_reset(box *b);
void box_touch(box *b);
int box_checked(box *b, int i);
int box_asserted(box *b, int i);
int box_signed(box *b, int i);
box *box_walk(box *b, int n);
int box_sum(box *b, int n);
void box_reserve(box *b, size_t n);
void box_attach(box *b, int source);
void box_pull(box *b);
void box_quit(void);
void box_may_quit(box *b);
int box_ask(void);
int box_is_terminal(FILE *file);
void box_discard(const char *path);
void box_set_reader(box *b, box_reader *reader, void *data);
void box_visit(box *b, void (*visit)(box *item, const char *key, void *user), void *user);
void box_set_allocator(void *(*resize)(void *memory, size_t size));
SHELF *shelf_new(void);
void box_set_mode(box *b, unsigned flags);
int box_pick(int kind);
int box_find(box *b, const char *key);
int box_unnamed(const char *, int);
int box_pack(const char *src, char *dst, int plainSize, int dstCapacity);
box_status box_flush(box *b);
box_error box_sync(box *b);
int box_grow(box *b);
int box_label(box *b);
int box_count(box *b);
box *box_copy(const box *b);
"""

SOURCE = """
#include "box.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int box_init_(box *b, int level, const char *version, int size) {
    if (level > BOX_LEVEL_MAX || *version != '1' || size != sizeof *b) return -1;
    memset(b, 0, sizeof *b);
    return 0;
}
int box_name_sized(box *b, const char *name, size_t length) { return name[length - 1]; }
void box_reset(box *b) { *b = (box){0}; }
void box_touch(box *b) { memset(b->cells, 0, sizeof b->cells); }
static int is_within(int i) { return i >= 0 && i < 4; }
int box_checked(box *b, int i) { return is_within(i) ? b->cells[i] : 0; }
int box_asserted(box *b, int i) { assert(i < 4); return b->cells[i]; }
int box_signed(box *b, int i) { return i < 0 ? 0 : b->cells[i]; }
box *box_walk(box *b, int n) { while (b && n > 0) { b = b->next; n--; } return b; }
int box_sum(box *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += b->fd; return s; }
void box_reserve(box *b, size_t n) { b->text = malloc(n + 1); }
void box_attach(box *b, int source) { b->fd = source; }
void box_pull(box *b) { read(b->fd, b->cells, 4); }
static void die(void) { exit(1); }
void box_quit(void) { die(); }
void box_may_quit(box *b) { if (!b) die(); }
int box_ask(void) { return fgetc(stdin); }
int box_is_terminal(FILE *file) { return file == stdin; }
void box_discard(const char *path) { unlink(path); }
void box_set_reader(box *b, box_reader *reader, void *data) {}
void box_visit(box *b, void (*visit)(box *, const char *, void *), void *user) {}
void box_set_allocator(void *(*resize)(void *, size_t)) {}
SHELF *shelf_new(void) { return malloc(8); }
void box_set_mode(box *b, unsigned flags) { b->cells[0] = flags; }
int box_pick(int kind) { switch (kind) { case 7: case 11: return 1; } return 0; }
int box_find(box *b, const char *key) { return !strcmp(key, "width") + box_pick(5); }
int box_unnamed(const char *data, int len) { return data[len - 1]; }
int box_pack(const char *src, char *dst, int plainSize, int dstCapacity) { return *dst = *src; }
box_status box_flush(box *b) { return b->fd; }
box_error box_sync(box *b) { return b->fd; }
int box_grow(box *b) { int result = BOX_OK; if (b->fd) result = 3; return result; }
int box_label(box *b) { if (b == NULL) return 0; if (b->fd) return 1; return 0; }
int box_count(box *b) { if (b) return b->fd; return 0; }
box *box_copy(const box *b) { box *c = calloc(1, sizeof *c); c->next = c; return c; }
"""

EXAMPLE = r"""
int one(void)
{
    box b;
    const char *key = "tab\t" "bed";
    box_init(3, &b);
    box_reserve(&b, 5);
    box_set_mode(&b, BOX_MODE_FAST);
    return box_find(&b, key) + box_find(&b, "bad\xfff") /* box_find(&b, "comment") */;
}
int two(void)
{
    box b;
    box_init(6, &b);
    box_init(6, &b);
    box_set_mode(&b, 0);
}
"""

CPP_HEADER = """
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>
namespace kit {
static const unsigned read_comments = 1;
static const unsigned read_spaces = 4;
enum class Style { plain, fancy };

class Source {
public:
    virtual ~Source() {}
    virtual int next(int limit) = 0;
};
class Keyboard : public Source {
public:
    int next(int limit) override { std::cin >> limit; return limit > 8 ? 8 : limit; }
};
class Part { ~Part(); public: int size() const { return 1; } };
inline int drain(Source &source) { return source.next(1); }
inline void strip(std::string &text) { std::remove(text.begin(), text.end(), ' '); }
inline std::string tidy(const std::string &path) { std::string copy(path); return copy; }
inline void load(const char *text, unsigned options = read_comments, Style style = Style::fancy) {}

template <class T> struct Convert;
template <> struct Convert<int> { static int from(int number) { return number; } };
class Node {
public:
    int operator[](int index) const { return index; }
    bool operator!=(const Node &) const { return true; }
    Node &operator+=(int) { return *this; }
    template <class T> T as() const { return Convert<T>::from(1); }
    template <class T, class S> T as(const S &fallback) const { return T(); }
    template <class Key> bool has(const Key &key) const { return key.empty(); }
};

template <class Number = double> class basic_tree {
public:
    basic_tree() {}
    explicit basic_tree(Number number) {}
    Number at(int index, bool strict = true) const { return step(index); }
    template <class Input> static basic_tree parse(Input &&input) { return basic_tree(); }
    template <class T> T get() const { return T(); }
private:
    template <class T> Number step(T index) const { return index > 3 ? 1 : index ? 2 : 3; }
    void at(char) {}
};
using tree = basic_tree<>;
inline int weigh(const tree &) { return 0; }
}
"""


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    files = {
        "box.h": HEADER,
        "box.c": SOURCE,
        "examples/use.c": EXAMPLE,
        "README.md": 'Don\'t guess:\n```\nbox_find(b, "height");\n```\n',
        "tests/fuzzing/harness.c": 'void f(void) { box_find(b, "secret"); }',
        "tests/box_fuzzer.c": 'void f(void) { box_find(b, "secret"); }',
    }
    return Model(index(tmp_path_factory.mktemp("box"), files, "c"))


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return Model(index(tmp_path_factory.mktemp("kit"), {"kit.h": CPP_HEADER}, "c++"))


@pytest.mark.parametrize(
    ("function", "name", "use", "expected"),
    [
        ("box_checked", "i", "compared", True),
        ("box_walk", "n", "compared", True),
        ("box_pick", "kind", "compared", True),
        ("box_asserted", "i", "compared", False),
        ("box_signed", "i", "compared", False),
        ("box_sum", "n", "compared", False),
        ("box_sum", "n", "sizes", True),
        ("box_reserve", "n", "sizes", True),
        ("box_walk", "n", "sizes", False),
        ("box_init", "b", "cleared", True),
        ("box_reset", "b", "cleared", True),
        ("box_touch", "b", "cleared", False),
        ("box_attach", "source", "descriptor", True),
    ],
)
def test_uses(box, function, name, use, expected):
    assert (use in box.parameter(function, name).get("uses", [])) == expected


@pytest.mark.parametrize(
    ("function", "effects"),
    [
        ("box_quit", {"exits", "ends"}),
        ("box_may_quit", {"exits"}),
        ("box_ask", {"waits"}),
        ("box_is_terminal", set()),
        ("box_discard", {"files", "destroys"}),
    ],
)
def test_effects(box, function, effects):
    assert set(box.function(function).get("effects", [])) == effects


def roles(parameters):
    return [(each.get("name"), each.get("role"), each.get("partner")) for each in parameters]


def test_roles(box):
    assert box.parameter("box_attach", "source")["role"] == "descriptor"
    assert roles(box.function("box_unnamed")["parameters"]) == [
        ("data", "bytes", 1),
        ("len", "length", 0),
    ]
    assert [each["partner"] for each in box.function("box_pack")["parameters"]] == [2, 3, 0, 1]


def test_callbacks_have_parts(box):
    assert roles(box.parameter("box_set_reader", "reader")["type"]["parts"][1:]) == [
        ("data", "context", None),
        ("buffer", "output", 3),
        ("size", "length", 2),
        ("size_read", "result", None),
    ]
    visit = box.parameter("box_visit", "visit")["type"]["parts"]
    assert [part.get("role") for part in visit] == [None, "object", "string", "context"]
    resize = box.parameter("box_set_allocator", "resize")["type"]["parts"]
    assert resize[1].get("role") != "bytes"
    seen = box.record("struct box")["fields"][-1]["type"]["parts"]
    assert roles(seen[2:]) == [("text", "bytes", 3), ("len", "length", 2)]


def test_an_alias_of_void_is_a_record(box):
    result = box.function("shelf_new")["result"]
    assert (result["kind"], result["base"], result["pointers"]) == ("record", "SHELF", 1)


def test_wrapper_macros_are_functions(box):
    init = box.function("box_init")
    assert init["is_macro"]
    assert roles(init["parameters"]) == [("level", "number", None), ("b", "object", None)]
    assert roles(box.function("box_name")["parameters"])[1] == ("name", "string", None)
    assert "box_name_sized" in box.names
    assert not {"box_init_", "box_twice", "box_fill"} & box.names


def test_values_come_from_callers_and_then_from_checks(box):
    assert box.parameter("box_init", "level")["values"] == ["6", "3", "BOX_LEVEL_MAX", "8", "10"]
    assert box.parameter("box_pick", "kind")["values"] == ["5", "7", "11"]
    flags = box.parameter("box_set_mode", "flags")
    assert flags["values"] == ["BOX_MODE_FAST", "0", "BOX_MODE_SMALL", "BOX_MODE_SAFE"]
    assert (flags["role"], flags["mask"]) == ("flags", 7)


def test_texts_are_valid_and_come_from_no_harness(box):
    assert box.parameter("box_find", "key")["texts"] == ["height", r"tab\tbed", "width"]


def test_examples_show_the_order_of_calls(box):
    assert box.function("box_set_mode")["examples"] == 2
    assert box.function("box_set_mode")["after"] == ["box_init"]
    assert "after" not in box.function("box_init")


@pytest.mark.parametrize(
    ("function", "success"),
    [
        ("box_init", "zero"),
        ("box_flush", "nonzero"),
        ("box_sync", "zero"),
        ("box_grow", "zero"),
        ("box_label", "nonzero"),
        ("box_count", None),
    ],
)
def test_success(box, function, success):
    assert box.function(function).get("success") == success


def test_a_copy_that_no_lender_holds_is_the_callers(box):
    assert box.function("box_copy")["ownership"] == "caller"


def test_classes(kit):
    assert kit.record("kit::Keyboard")["parent"] == "kit::Source"
    assert kit.record("kit::Source")["is_deletable"]
    assert not kit.record("kit::Part").get("is_deletable")
    assert kit.function("kit::Part::size")["is_const"]
    assert kit.parameter("kit::tidy", "path")["role"] != "path"
    assert "destroys" not in kit.function("kit::strip").get("effects", [])


def test_virtual_calls_reach_their_overriders(kit):
    assert "waits" in kit.function("kit::drain")["effects"]
    assert "compared" in kit.parameter("kit::Source::next", "limit")["uses"]


def test_constants_have_their_scopes(kit):
    options = kit.parameter("kit::load", "options")
    assert (options["values"], options["mask"]) == (["kit::read_comments", "kit::read_spaces"], 5)
    assert kit.parameter("kit::load", "style")["values"][0] == "kit::Style::fancy"


def test_operators_and_the_templates_that_compile(kit):
    members = {name.removeprefix("kit::Node::") for name in kit.names if "::Node::" in name}
    assert members == {"operator[]", "operator!=", "as<int>", "has"}
    assert kit.parameter("kit::Node::has", "key")["role"] == "bytes"


def test_a_class_template_is_listed_by_its_alias(kit):
    at = kit.function("kit::tree::at")
    assert (at["receiver"], at["result"]["spelling"]) == ("kit::tree", "double")
    assert at["parameters"][1]["has_default"]
    assert at["reach"] == 4
    assert kit.function("kit::tree::parse")["result"]["base"] == "kit::tree"
    assert kit.function("kit::weigh")["parameters"][0]["type"]["base"] == "kit::tree"
    assert {"kit::tree::get<double>", "kit::tree::get<std::string>"} <= kit.names
    assert kit.record("kit::tree")["is_constructible"]


def test_a_header_is_indexed_although_its_parts_do_not_compile_alone(tmp_path):
    files = {
        "a.h": "#pragma once\nAPI(int) first(void);\n",
        "whole.h": '#define API(type) type\n#include "a.h"\n#include "second.h"\n',
        "second.h": "#pragma once\nAPI(int) second(void);\n",
        "whole.c": "int first(void) { return 1; }\nint second(void) { return 2; }\n",
    }
    assert Model(index(tmp_path, files, "c")).names == {"first", "second"}


@pytest.mark.parametrize(
    "own, names", [('_Static_assert(1, "");;', {"inner"}), ("int outer(void);", {"outer"})]
)
def test_private_headers_count_if_the_public_ones_declare_nothing(tmp_path, own, names):
    files = {
        "lib.h": f'#include <stdio.h>\n#include "impl/parts.h"\n{own}\n',
        "impl/parts.h": "int inner(void);\n",
        "lib.c": "int inner(void) { return 1; }\nint outer(void) { return 2; }\n",
    }
    assert Model(index(tmp_path, files, "c")).names == names


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_below_a_declaration_describes_it(tmp_path, newline):
    header = (
        "int first(void);\n/* Of the first. */\n\n"
        "int second(void);\n/*\n   Of the second.\n\n   All of it.\n*/\n\n"
        "int bare(void);\n/* Of the third. */\nint third(void);\n/* A heading */\n\n"
    )
    names = ["first", "second", "bare", "third"]
    source = "".join(f"int {name}(void) {{ return 1; }}\n" for name in names)
    model = Model(index(tmp_path, {"lib.h": header.replace("\n", newline), "lib.c": source}, "c"))
    assert model.function("first")["comment"] == "Of the first."
    assert model.function("second")["comment"] == "Of the second. All of it."
    assert model.function("third")["comment"] == "Of the third."
    assert model.function("bare").get("comment") != "Of the third."


def test_a_size_that_is_named_for_something_else_is_no_length_of_a_name(tmp_path):
    prototypes = [
        "int start(const char *name, unsigned long page_size)",
        "int find(const char *name, unsigned long name_size)",
    ]
    bodies = ["return name[0] + (page_size > 1);", "return name_size ? name[name_size - 1] : 0;"]
    files = {
        "lib.h": "".join(f"{it};\n" for it in prototypes),
        "lib.c": "".join(f"{it} {{ {body} }}\n" for it, body in zip(prototypes, bodies)),
    }
    model = Model(index(tmp_path, files, "c"))
    assert model.parameter("start", "name")["role"] == "string"
    assert model.parameter("find", "name")["role"] == "bytes"


def test_bytes_with_no_size_are_a_string_where_most_of_their_type_are(tmp_path):
    measured = "return (int)strlen((const char *)text);"
    bodies = {f"int put{number}(const letter *text)": measured for number in range(7)}
    bodies["int peek(const letter *text)"] = "return text[0] + text[1];"
    bodies["int draw(const letter *text, int at)"] = "return text[at];"
    bodies["int sign(const unsigned char *key)"] = "return key[0] + key[31];"
    files = {
        "lib.h": "typedef unsigned char letter;\n" + "".join(f"{it};\n" for it in bodies),
        "lib.c": '#include <string.h>\n#include "lib.h"\n'
        + "".join(f"{it} {{ {body} }}\n" for it, body in bodies.items()),
    }
    model = Model(index(tmp_path, files, "c"))
    assert model.parameter("peek", "text")["role"] == "string"
    assert model.parameter("draw", "text")["role"] == "bytes"
    assert model.parameter("sign", "key")["role"] == "bytes"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sources_that_open_alike_give_the_model_that_they_would_apart(tmp_path, newline):
    """A pragma ends the directives that sources can share. One header has no include guard."""
    files = {
        "lib.h": "".join(f"int take{number}(char *text);\n" for number in range(5)),
        "own.inc": "enum { LIMIT = WIDTH };\n"
        "static inline int judge(char *text) { return strlen(text) > LIMIT ? 1 : 2; }\n",
    }
    opening = (
        '/* A\n * notice. */\n#define WIDTH 8 // bytes\n#include <string.h>\n#include "own.inc"\n'
    )
    models = []
    for first in ("", "#pragma apart"):
        for number in range(5):
            body = f"int take{number}(char *text) {{ return judge(text) == LIMIT; }}\n"
            files[f"part{number}.c"] = f"{first}\n{opening}{body}".replace("\n", newline)
        models.append(index(tmp_path, files, "c"))
    assert models[0] == models[1]
    assert Model(models[0]).parameter("take4", "text")["role"] == "string"
    assert Model(models[0]).function("take4")["reach"] == 3


def test_a_part_with_no_include_guard_does_not_hide_the_header_that_includes_it(tmp_path):
    files = {
        "lib.h": '#pragma once\ntypedef int word;\n#include "lib-common.h"\n',
        "lib-common.h": "enum state { READY };\nword take(const char *text);\n",
        "lib.c": '#include "lib.h"\nword take(const char *text) { return *text; }\n',
    }
    assert Model(index(tmp_path, files, "c")).names == {"take"}
