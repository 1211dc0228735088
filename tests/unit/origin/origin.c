#include "origin/origin.h"

#include <criterion/criterion.h>
#include <string.h>

Test(origin, separates_a_source_into_its_parts)
{
    static const struct {
        const char *text, *location, *credentials, *host, *slug;
        int port;
    } cases[] = {
        {"https://Example.test/a/lib.git", "https://Example.test/a/lib.git", "", "example.test",
         "lib", 443},
        {"HTTP://me:p@ss w@h.test:81/lib/ ", "http://h.test:81/lib/", "me:p%40ss%20w", "h.test",
         "lib", 81},
        {"https://me:a%2Fb#?@h.test/x", "https://h.test/x", "me:a%2Fb%23%3F", "h.test", "x", 443},
        {"https://token@h.test/x", "https://h.test/x", "token:", "h.test", "x", 443},
        {"git://[2001:db8::1]/x", "git://[2001:db8::1]/x", "", "2001:db8::1", "x", 9418},
        {"ssh://git:pw@h.test:2/x", "ssh://git@h.test:2/x", "git:pw", "h.test", "x", 2},
        {"git@h.test:me/x.git", "git@h.test:me/x.git", "", "h.test", "x", 22},
        {"file:///a/caf%C3%A9 b/.git", "file:///a/café b/.git", "", "", "cafe-b", 0},
        {"file://localhost/100%", "file:///100%25", "", "", "100-", 0},
        {"/a/../b:c/", "/b:c", "", "", "b-c", 0},
        {"/", "/", "", "", "repository", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Origin) origin = origin_parse(cases[i].text, NULL);
        cr_assert_not_null(origin, "%s", cases[i].text);
        cr_expect_str_eq(origin->location, cases[i].location);
        cr_expect_str_eq(origin->credentials, cases[i].credentials);
        cr_expect_str_eq(origin->host, cases[i].host);
        cr_expect_str_eq(origin->slug, cases[i].slug);
        cr_expect_eq(origin->port, cases[i].port);
        cr_expect_eq(origin->is_local, cases[i].port == 0);

        g_autoptr(Origin) again = origin_parse(origin->location, NULL);
        cr_expect_str_eq(again->path, origin->path);
    }
}

Test(origin, refuses_bad_sources_without_showing_a_password)
{
    static const char *const cases[] = {
        "",
        "--upload-pack=secret",
        "ext::sh -c secret",
        "ftp://me:secret@h.test/x",
        "https://me:secret@/x",
        "https://me:secret/1@h.test/x",
        "https://me:12/secret@h.test/x",
        "https://me:secret%0a@h.test/x",
        "https://me:secret@h.test:99999/x",
        "https://h.test/x?token=secret",
        "https:/me:secret@h.test/x",
        "me:secret@h.test:x",
        "ssh://-oOption=secret/x",
        "ssh://-secret@h.test/x",
        "git://h.test/%40[other.test]/x",
        "h.test:-secret",
        "file://relative/secret",
        "/a\nsecret",
        "/\xff",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Origin) origin = origin_parse(cases[i], &error);
        cr_assert(fault_is(error, FAULT_INVALID), "%s", cases[i]);
        cr_expect_null(strstr(error->message, "secret"));
    }
}

Test(origin, resolves_a_submodules_url_against_its_parent)
{
    static const char *const cases[][3] = {
        {"https://h.test/a/b.git", "../c.git", "https://h.test/a/c.git"},
        {"https://h.test/a/b/", "../../../../c", "https://h.test/c"},
        {"git@h.test:a/b", "../c", "git@h.test:a/c"},
        {"file:///a/b", "./c", "/a/b/c"},
        {"file:///a/b", "git://h.test/c", "git://h.test/c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Origin) base = origin_parse(cases[i][0], NULL);
        g_autoptr(Origin) origin = origin_parse_relative(base, cases[i][1], NULL);
        cr_expect_str_eq(origin->location, cases[i][2]);
    }
}

Test(origin, judges_addresses)
{
    static const struct {
        const char *address, *list;
        bool allowed;
    } cases[] = {
        {"203.0.113.7", "", true},
        {"172.32.0.1", "", true},
        {"2001:db8::1", "", true},
        {"64:ff9b::203.0.113.7", "", true},
        {"172.31.255.255", "", false},
        {"127.0.0.1", "", false},
        {"0.0.0.0", "", false},
        {"169.254.1.1", "", false},
        {"::1", "", false},
        {"::ffff:10.0.0.1", "", false},
        {"64:ff9b::10.0.0.1", "", false},
        {"fd00::1", "", false},
        {"fe80::1%lo", "", false},
        {"10.1.2.3", "*", true},
        {"10.1.2.3", "git.test, 10.1.0.0/16", true},
        {"10.2.2.3", "git.test, 10.1.0.0/16", false},
        {"10.2.2.3", "10.0.0.0/,10.0.0.0/33,/0", false},
        {"fd00::1", "FD00::/8", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(origin_address_allowed(cases[i].address, cases[i].list), cases[i].allowed,
                     "%s", cases[i].address);
}

Test(origin, admits_only_what_the_operator_allows)
{
    static const struct {
        const char *text, *list;
        bool allow_local, admitted;
    } cases[] = {
        {"/srv/lib", "*", false, false},          {"file:///srv/lib", "", true, true},
        {"http://localhost/x", "", true, false},  {"http://localhost/x", "LocalHost", false, true},
        {"http://2130706433/x", "", true, false}, {"git@[::1]:x", "", true, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Origin) origin = origin_parse(cases[i].text, NULL);
        cr_expect_eq(origin_admit(origin, cases[i].allow_local, cases[i].list, NULL),
                     cases[i].admitted, "%s", cases[i].text);
    }
}

Test(origin, the_users_word_covers_only_the_named_host_at_its_first_addresses)
{
    static const struct {
        const char *addresses, *next;
        bool inherits;
    } cases[] = {
        {"10.0.0.1", "https://git.test/other", true},
        {"10.0.0.1", "ssh://GIT.test:2222/other", true},
        {"10.0.0.1", "https://wiki.test/other", false},
        {"10.0.0.1", "https://10.0.0.2/other", false},
        {"203.0.113.1 10.0.0.1", "https://git.test/other", true},
        {"203.0.113.1 10.0.0.1", "http://git.test:8080/other", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Origin) named = origin_parse("https://git.test/lib", NULL);
        g_autoptr(Origin) next = origin_parse(cases[i].next, NULL);
        named->named_addresses = g_strsplit(cases[i].addresses, " ", 0);
        origin_inherit_named(next, named);
        cr_assert_eq(next->named_addresses != NULL, cases[i].inherits, "%zu", i);
        if (!cases[i].inherits)
            continue;
        g_auto(GStrv) pinned = NULL;
        cr_assert(origin_admit_addresses(next, false, "", NULL, &pinned, NULL));
        g_autofree char *joined = g_strjoinv(" ", pinned);
        cr_expect_str_eq(joined, cases[i].addresses);
    }
}
