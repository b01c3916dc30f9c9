#include "stages/data/core_axis.h"

#include "stages/numerics/sort.h"

bool dataset_core_axis(Arena *arena, const Dataset *data, CoreAxis *out)
{
    const size_t samples = data->ids.names.count;
    static const ColumnRole roles[] = {ROLE_AGE, ROLE_DEPTH};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        const double *values = dataset_role(data, roles[i]);
        const Rows order = values ? sort_present(arena, values, samples) : (Rows){0};
        const char *name = data->roles[roles[i]];
        *out = (CoreAxis){text_equal(name, "age")     ? "Age"
                          : text_equal(name, "depth") ? "Depth (cm)"
                                                      : name,
                          values, order};
        if (order.count > 0)
            return true;
    }
    return false;
}
