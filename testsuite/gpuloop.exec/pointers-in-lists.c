// Kernels walk read-only lists and trees, and one discovery serves every walk of the same nodes.
// A loop that relinks a list stays on the host.
// { dg-max-kernels 6 }
#include "test.h"

enum { NODES = 60, N = 400 };

struct node {
    double at;
    struct node *next, *left, *right;
};

static const struct node *nearest(const struct node *list, double x)
{
    const struct node *best = NULL;
    for (const struct node *node = list; node; node = node->next)
        if (node->at > x && (!best || node->at < best->at))
            best = node;
    return best;
}

static double pull(const struct node *tree, double x)
{
    if (!tree)
        return 0;
    return (tree->at > x ? pull(tree->left, x) : 0) + tree->at / 3 + pull(tree->right, x) / 2;
}

OPAQUE static void walk(int n, const struct node *list, const struct node *tree, double *x)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        const struct node *first = nearest(list, x[i]);
        const struct node *second = first ? nearest(first->next, first->at) : NULL;
        x[i] = (second ? second->at : -1) + pull(tree, x[i]);
    }
}

OPAQUE static struct node *relink(int n, struct node *list)
{
    for (int i = 0; i < n; i++) { // { dg-serial }
        struct node *second = list->next;
        list->next = second->next;
        second->next = list;
        list = second;
    }
    return list;
}

int main(void)
{
    static double x[N];
    struct node *list = NULL, *tree = NULL;
    for (volatile int k = 0; k < NODES; k++) {
        struct node *node = allocate(1, sizeof *node), **place = &tree;
        *node = (struct node){.at = random_double(0, 1), .next = list};
        list = node;
        while (*place)
            place = node->at < (*place)->at ? &(*place)->left : &(*place)->right;
        *place = node;
    }
    fill_doubles(x, N, 0, 1);
    walk(N, relink(N + 1, list), tree, x);
    print_checksum("x", x, sizeof x);
    return 0;
}
