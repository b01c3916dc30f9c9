#include "stages/learners/trees/packed.h"

typedef VECTOR(LeafShare) Shares;

static Shares pure_shares(Arena *arena, size_t classes)
{
    Shares shares = {0};
    for (uint32_t c = 0; c < classes; c++)
        PUSH(arena, &shares, (LeafShare){.class_number = c, .share = 1});
    return shares;
}

/* Returns where the leaf's shares start. */
static uint32_t add_shares(Arena *arena, Shares *shares, const double *values, size_t classes)
{
    uint32_t present = 0, last = 0;
    for (uint32_t c = 0; c < classes; c++) {
        present += values[c] > 0;
        last = values[c] > 0 ? c : last;
    }
    if (present == 1)
        return last;
    const size_t first = shares->count;
    for (uint32_t c = 0; c < classes; c++)
        if (values[c] > 0)
            PUSH(arena, shares, (LeafShare){c, --present, values[c]});
    return (uint32_t)first;
}

static const uint64_t OF_CLASSES = (uint64_t)UINT32_MAX << 32;

static PackedNode packed_node(uint64_t key, uint32_t slot, uint32_t left)
{
    return (PackedNode){(uint32_t)key, (uint32_t)(key >> 32), slot, left};
}

PackedTree tree_pack(Arena *arena, const Tree *tree, size_t classes, const bool *splits, Arena *scratch)
{
    uint32_t *queue = NEW_UNSET(scratch, uint32_t, tree->values.rows + 2), count = 1;
    queue[0] = 0;
    for (size_t i = 0; i < count; i++) {
        const TreeNode *node = &tree->nodes[queue[i]];
        queue[count] = node->left;
        queue[count + 1] = node->left + 1;
        count += splits[queue[i]] ? 2 : 0;
    }
    PackedNode *nodes = NEW_UNSET(arena, PackedNode, count);
    Shares shares = pure_shares(scratch, classes);
    for (uint32_t i = 0, left = 1; i < count; i++) {
        const TreeNode *node = &tree->nodes[queue[i]];
        const double *values = matrix_row(&tree->values, queue[i]);
        if (splits[queue[i]]) {
            nodes[i] = packed_node(order_key(node->threshold), node->column + 1, left);
            left += 2;
        } else if (classes) {
            nodes[i] = packed_node(OF_CLASSES | add_shares(scratch, &shares, values, classes), 0, i);
        } else {
            nodes[i] = packed_node(order_key(values[0]), 0, i);
        }
    }
    return (PackedTree){nodes, COPY(arena, LeafShare, shares.items, shares.count), count, shares.count};
}

static void save_shares(const PackedTree *tree, size_t classes, Writer *to)
{
    write_size(to, tree->share_count - classes);
    for (size_t i = classes; i < tree->share_count; i++) {
        write_size(to, tree->shares[i].class_number + classes * tree->shares[i].more);
        write_number(to, tree->shares[i].share);
    }
}

static void load_shares(Reader *from, size_t classes, PackedTree *tree)
{
    tree->share_count = classes + read_count(from);
    LeafShare *shares = NEW_UNSET(from->arena, LeafShare, tree->share_count);
    for (size_t i = 0; classes && i < tree->share_count; i++) {
        const size_t tag = i < classes ? i : read_size(from);
        shares[i] = (LeafShare){(uint32_t)(tag % classes), (uint32_t)(tag / classes),
                                i < classes ? 1 : read_number(from)};
    }
    tree->shares = shares;
}

/* Breadth-first order implies the links. So the nodes are stored as tags, all of one width, and then the keys
 * of those that are not leaves of classes. Each is moved as a whole word, whatever its size, which leaves no
 * branch to mispredict; a spare word ends each list. */

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a tag is the first bytes of a word");

enum { WORD = sizeof(uint64_t) };

static uint64_t tag_of(const PackedNode *node, size_t classes)
{
    const uint64_t splits = node->slot != 0, first_share = classes ? node->low : 0;
    return 2 * (node->slot | (first_share & (splits - 1))) + splits;
}

static size_t key_count(size_t nodes, size_t classes)
{
    return classes ? nodes / 2 : nodes;
}

static char *blank_words(Writer *to, size_t bytes)
{
    return memset(buffer_extend(&to->bytes, bytes + WORD), 0, bytes + WORD);
}

void packed_save(const PackedTree *tree, size_t classes, Writer *to)
{
    save_shares(tree, classes, to);
    const PackedNode *const nodes = tree->nodes, *const end = nodes + tree->node_count;
    uint64_t bits = 1;
    for (const PackedNode *node = nodes; node < end; node++)
        bits |= tag_of(node, classes);
    const size_t width = WORD - (size_t)__builtin_clzll(bits) / 8;
    write_size(to, tree->node_count);
    write_size(to, width);
    char *at = blank_words(to, tree->node_count * width);
    for (const PackedNode *node = nodes; node < end; node++, at += width)
        memcpy(at, &(uint64_t){tag_of(node, classes)}, WORD);
    at = blank_words(to, key_count(tree->node_count, classes) * WORD);
    for (const PackedNode *node = nodes; node < end; node++) {
        memcpy(at, &(uint64_t){packed_key(node)}, WORD);
        at += WORD * (size_t)((node->slot != 0) | !classes);
    }
}

static uint64_t word_at(const char *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, WORD);
    return word;
}

PackedTree packed_load(Reader *from, size_t classes)
{
    PackedTree tree = {0};
    load_shares(from, classes, &tree);
    const size_t count = read_count(from), width = read_size(from) % WORD;
    const size_t spare_key = key_count(count, classes);
    const char *tags = read_in_place(from, count * width + WORD);
    const char *keys = read_in_place(from, spare_key * WORD + WORD);
    if (from->broken)
        return tree;
    PackedNode *nodes = NEW_UNSET(from->arena, PackedNode, count);
    const uint64_t tag_bits = ((uint64_t)1 << 8 * width) - 1, always_keyed = classes ? 0 : UINT64_MAX;
    for (size_t i = 0, left = 1, next_key = 0; i < count; i++) {
        const uint64_t tag = word_at(tags, i * width) & tag_bits;
        const uint64_t splits = -(tag % 2), keyed = splits | always_keyed; /* all bits or none */
        const uint64_t key = word_at(keys, WORD * (next_key < spare_key ? next_key : spare_key));
        nodes[i] = packed_node((key & keyed) | ((OF_CLASSES | tag / 2) & ~keyed),
                               (uint32_t)(tag / 2 & splits), (uint32_t)((left & splits) | (i & ~splits)));
        left += 2 & splits;
        next_key += 1 & keyed;
    }
    tree.nodes = nodes;
    tree.node_count = count;
    return tree;
}
