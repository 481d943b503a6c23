/* A map of the noise from many sources, in decibels. */
#ifndef FIELD_H
#define FIELD_H

/* Fills `level`, which has side * side points. */
void field_compute(int side, int sources, float *level);

double field_mean(int side, const float *level);

#endif
