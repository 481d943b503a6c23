/* The interference pattern of many point sources of waves. */
#ifndef FIELD_H
#define FIELD_H

/* Fills `height`, which has side * side points. */
void field_compute(int side, int sources, float *height);

double field_energy(int side, const float *height);

#endif
