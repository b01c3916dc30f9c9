#include "stages/numerics/random_field.h"

#include <math.h>

enum { WAVES = 128 };
static const double EARTH_RADIUS_KM = 6371.0088;

struct RandomField {
    struct {
        FieldPoint frequency;
        double phase;
    } waves[WAVES];
};

/* The correlation is the characteristic function of the frequencies: normal ones give the smooth shape, and
 * Cauchy ones (a normal vector over a normal number) the rough. */
const RandomField *random_field_draw(Arena *arena, FieldShape shape, double range, Rng rng)
{
    RandomField *field = NEW(arena, RandomField, 1);
    for (size_t i = 0; i < WAVES; i++) {
        const double scale =
            (shape == FIELD_SMOOTH ? M_SQRT2 : 1 / fmax(fabs(rng_normal(&rng)), 1e-9)) / range;
        field->waves[i].frequency.x = scale * rng_normal(&rng);
        field->waves[i].frequency.y = scale * rng_normal(&rng);
        field->waves[i].frequency.z = scale * rng_normal(&rng);
        field->waves[i].phase = 2 * M_PI * rng_uniform(&rng);
    }
    return field;
}

double random_field_at(const RandomField *field, FieldPoint point)
{
    double sum = 0;
    for (size_t i = 0; i < WAVES; i++) {
        const FieldPoint frequency = field->waves[i].frequency;
        sum += cos(frequency.x * point.x + frequency.y * point.y + frequency.z * point.z +
                   field->waves[i].phase);
    }
    return sum * sqrt(2.0 / WAVES);
}

FieldPoint field_point_on_earth(double lon, double lat)
{
    const double east = lon * M_PI / 180, north = lat * M_PI / 180, from_axis = EARTH_RADIUS_KM * cos(north);
    return (FieldPoint){from_axis * cos(east), from_axis * sin(east), EARTH_RADIUS_KM * sin(north)};
}
