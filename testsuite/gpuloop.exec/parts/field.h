// A field on a ring, shared by the files of one test.
#ifndef TESTSUITE_FIELD_H
#define TESTSUITE_FIELD_H

struct field {
    int n;
    double *now, *next;
};

double diffuse(double left, double middle, double right);
void field_step(struct field *field);
void field_swap(struct field *field);

#endif
