#include "planner/summary/reached.h"

#include <criterion/criterion.h>
#include <string.h>

static Json *rows_of(const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "'", '"');
    return json_parse(plain, -1, NULL);
}

Test(reached, the_unreached_come_first_and_the_section_replaces_itself)
{
    g_autoptr(Json) targets = rows_of(
        "[{'api': 'doc::put', 'build_target': 'f', 'evidence': ['a.h:1', 'a.cc:10']},"
        " {'api': 'doc::put', 'build_target': 'f', 'evidence': ['a.cc:20'], 'operation': 'put_2'},"
        " {'api': 'own', 'source': 'own.c'}]");
    g_autoptr(Json) functions =
        rows_of("[{'name': 'doc::put', 'file': 'a.cc', 'line': 11, 'calls': 5, 'branches': 4, "
                "'covered': 3},"
                " {'name': 'doc::put', 'file': 'a.cc', 'line': 22, 'calls': 0, 'branches': 2}]");
    g_autoptr(Json) constraints =
        rows_of("[{'operation': 'put_2', 'rule': 'OFF', 'because': 'It exits'}]");

    g_autofree char *page = reached_page("# Plan\n\n## Reached\n\nold\n\n## Mine\n", targets,
                                         functions, constraints, NULL);
    cr_assert(
        g_str_has_prefix(page, "# Plan\n\n## Mine\n\n## Reached\n\nThe corpus reaches 1 of 2"));
    cr_assert(g_str_has_suffix(page, "| `doc::put` | `f` | no | 0 of 2 | Off. It exits |\n"
                                     "| `doc::put` | `f` | yes | 3 of 4 |  |\n"),
              "%s", page);
    g_autofree char *again = reached_page(page, targets, functions, constraints, NULL);
    cr_assert_str_eq(again, page);
}
