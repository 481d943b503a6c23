#include "field.h"

double diffuse(double left, double middle, double right)
{
    return middle + 0.2 * (left - 2 * middle + right);
}
