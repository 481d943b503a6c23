#include "field.h"

void field_step(struct field *field)
{
    for (int i = 1; i < field->n - 1; i++) // { dg-offload } { dg-optimized grid }
        field->next[i] = diffuse(field->now[i - 1], field->now[i], field->now[i + 1]);
}

void field_swap(struct field *field)
{
    double *old = field->now;
    field->now = field->next;
    field->next = old;
}
