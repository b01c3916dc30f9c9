#include "tests/support/test.h"

#include "engine/base/rng.h"
#include "engine/stage/node.h"

#include <math.h>
#include <string.h>

static const char *random_text(Arena *arena, Rng *rng)
{
    static const char *const pieces[] = {"a",        "NO",
                                         "null",     "~",
                                         " ",        "-",
                                         "1.10",     ": ",
                                         "#",        "\"",
                                         "'",        "\\",
                                         "\n",       "\t",
                                         ",",        "{",
                                         "]",        "*",
                                         "&",        "$",
                                         "\xc3\xab", "\xe2\x80\xa8",
                                         "\xc2\x85", "\xf0\x9f\x8c\xb2",
                                         "...",      "?"};
    Buffer text = {0};
    for (size_t left = rng_below(rng, 4); left > 0; left--)
        buffer_text(&text, pieces[rng_below(rng, COUNT_OF(pieces))]);
    return buffer_finish(&text, arena);
}

static const Node *random_tree(Arena *arena, Rng *rng, int depth)
{
    const NodeType type = (NodeType)rng_below(rng, depth < 4 ? 4 : 2);
    Node *node =
        type == NODE_SCALAR ? node_scalar(arena, random_text(arena, rng), NULL) : node_new(arena, type, NULL);
    for (size_t left = type >= NODE_LIST ? rng_below(rng, 6) : 0; left > 0; left--) {
        const char *key = random_text(arena, rng);
        if (!node_entry(node, key))
            node_append(arena, node, type == NODE_MAP ? node_scalar(arena, key, NULL) : NULL,
                        random_tree(arena, rng, depth + 1));
    }
    return node;
}

static bool same_tree(const Node *a, const Node *b)
{
    if (!a || !b)
        return a == b;
    bool same = a->type == b->type && text_equal(a->text, b->text) && a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = same_tree(a->items[i].key, b->items[i].key) && same_tree(a->items[i].value, b->items[i].value);
    return same;
}

TEST(any_tree_reads_back_from_both_of_its_printed_forms)
{
    Rng rng = rng_seeded(2);
    for (int i = 0; i < 2000; i++) {
        const Node *tree = random_tree(arena, &rng, 0);
        const char *const forms[] = {node_flow(arena, tree), node_document(arena, tree)};
        for (size_t j = 0; j < COUNT_OF(forms); j++)
            if (!same_tree(tree, node_literal(arena, forms[j])))
                fail_msg("read back differently: %s", forms[j]);
    }
}

static const char *problems_in(Arena *arena, const char *yaml)
{
    Problems problems = {.arena = arena};
    node_parse(arena, (Bytes){yaml, strlen(yaml)}, &(Origin){"r.yaml", "."}, &problems);
    return problems_text(&problems);
}

TEST(anchors_and_merge_keys_work)
{
    const Node *root = node_literal(arena, "a: &base {k: 1, p: 2}\nb: {<<: *base, k: 3}\n");
    assert_string_equal(node_flow(arena, node_get(root, "b")), "{k: 3, p: 2}");
}

TEST(slips_are_placed_and_explained)
{
    assert_contains(problems_in(arena, "a: 1\nb: 2\na: 3\n"), "r.yaml:3:1: 'a' is repeated from line 1");
    assert_contains(problems_in(arena, "a:\n\tb: 2\n"), "not tabs");
    assert_contains(problems_in(arena, "a: 1\nb: Hippopha\xeb\n"), "r.yaml:2:");
    assert_contains(problems_in(arena, "a: 1\n---\nb: 2\n"), "second YAML document");
    assert_contains(problems_in(arena, "a: &x [*x]\n"), "refers to no finished");
    assert_string_equal(problems_in(arena, "\xef\xbb\xbf---\r\na: 1\r\n---\r\n"), "");
}

TEST(nesting_and_aliases_have_limits)
{
    Buffer deep = {0}, wide = {0};
    for (int i = 0; i < 100; i++)
        buffer_char(&deep, '[');
    assert_contains(problems_in(arena, buffer_finish(&deep, arena)), "nested more than 64 deep");
    buffer_text(&wide, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 40; i++)
        buffer_format(&wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_contains(problems_in(arena, buffer_finish(&wide, arena)), "passes the limit");
}

TEST(csv_keeps_text_as_text_and_numbers_exact)
{
    Table table = {.rows = 5};
    table_add(arena, &table,
              (Column){.name = "@name", .texts = (const char *const[]){"=1+1", "a,\"b\"", "-5", NULL, "+x"}});
    table_add(arena, &table,
              (Column){.name = "n", .numbers = (const double[]){0.1, -2, NAN, 1e-30, 1.0 / 3}});
    Buffer csv = {0};
    table_write_csv(&table, &csv);
    assert_string_equal(buffer_finish(&csv, arena),
                        "'@name,n\n'=1+1,0.1\n\"a,\"\"b\"\"\",-2\n-5,\n,1e-30\n'+x,0.3333333333333333\n");
}

TEST(tables_stack_by_name)
{
    const Table parts[] = {parse_csv(arena, "a,b\n1,2\n"), {0}, parse_csv(arena, "c,a\n3,x\n")};
    const Table stacked = table_stack(arena, parts, COUNT_OF(parts));
    Buffer csv = {0};
    table_write_csv(&stacked, &csv);
    assert_string_equal(buffer_finish(&csv, arena), "a,b,c\n1,2,\nx,,3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(any_tree_reads_back_from_both_of_its_printed_forms),
        CASE(anchors_and_merge_keys_work),
        CASE(slips_are_placed_and_explained),
        CASE(nesting_and_aliases_have_limits),
        CASE(csv_keeps_text_as_text_and_numbers_exact),
        CASE(tables_stack_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
