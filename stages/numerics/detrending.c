/* A trend is one number for each segment, found from the segments' sums of sample scores. So a round can be
 * detrended from tables of segments, without visiting the samples. */
#include "stages/numerics/detrending.h"

typedef struct {
    const uint8_t *places;
    Matrix taxa;      /* segments by taxa: abundances */
    Matrix *overlaps; /* for each axis, its segments by this one's: the weight of the samples in both */
    double *sums;     /* work space: each segment's weighted sum of the scores as they now are */
    double *removed;  /* work space: the trends taken out so far */
} Segmented;

struct Trends {
    const Abundances *abundances;
    size_t segments, count, most;
    Segmented *axes;
    double *trend; /* work space */
};

Trends *trends_new(Arena *arena, const Abundances *abundances, size_t segments, size_t most_axes)
{
    Trends *trends = NEW(arena, Trends, 1);
    *trends = (Trends){
        abundances, segments, 0, most_axes, NEW(arena, Segmented, most_axes), NEW(arena, double, segments)};
    return trends;
}

void trends_add_axis(Arena *arena, Trends *trends, const uint8_t *places)
{
    const Sparse cells = trends->abundances->cells;
    const size_t segments = trends->segments, newest = trends->count++;
    Segmented *axis = &trends->axes[newest];
    *axis =
        (Segmented){places, matrix_zeroed(arena, segments, cells.columns), NEW(arena, Matrix, trends->most),
                    NEW(arena, double, segments), NEW(arena, double, segments)};
    for (size_t row = 0; row < cells.rows; row++) {
        double *to = matrix_row(&axis->taxa, places[row]);
        for (size_t cell = cells.starts[row]; cell < cells.starts[row + 1]; cell++)
            to[cells.positions[cell]] += cells.values[cell];
    }
    for (size_t other = 0; other <= newest; other++) {
        const Matrix overlap = matrix_zeroed(arena, segments, segments);
        for (size_t row = 0; row < cells.rows; row++)
            matrix_row(&overlap, trends->axes[other].places[row])[places[row]] +=
                trends->abundances->sample_sums[row];
        axis->overlaps[other] = overlap;
        trends->axes[other].overlaps[newest] = matrix_transposed(arena, &overlap);
    }
}

/* Each segment lies in three runs of three segments, some of them cut short by an end of the axis. Its trend
 * is the mean of those runs' weighted means. */
static void find_trend(const Trends *trends, size_t axis, double *trend)
{
    const size_t segments = trends->segments;
    const Segmented *along = &trends->axes[axis];
    for (size_t k = 0; k < segments; k++)
        trend[k] = 0;
    for (size_t last = 0; last < segments + 2; last++) {
        const size_t first = last < 2 ? 0 : last - 2, end = last < segments ? last + 1 : segments;
        double sum = 0, weight = 0;
        for (size_t k = first; k < end; k++) {
            sum += along->sums[k];
            weight += matrix_row(&along->overlaps[axis], k)[k];
        }
        for (size_t k = first; k < end && weight > 0; k++)
            trend[k] += sum / weight / 3;
    }
}

static void remove_trend(const Trends *trends, size_t axis)
{
    const size_t segments = trends->segments;
    find_trend(trends, axis, trends->trend);
    vector_add(trends->axes[axis].removed, 1, trends->trend, segments);
    for (size_t other = 0; other < trends->count; other++)
        for (size_t k = 0; k < segments; k++)
            trends->axes[other].sums[k] -=
                vector_dot(matrix_row(&trends->axes[axis].overlaps[other], k), trends->trend, segments);
}

static void detrended_round(const void *context, const double *taxon_scores, double *sums)
{
    const Trends *trends = context;
    const size_t taxa = trends->abundances->cells.columns, count = trends->count;
    for (const Segmented *axis = trends->axes; axis < trends->axes + count; axis++)
        for (size_t k = 0; k < trends->segments; k++) {
            axis->sums[k] = vector_dot(matrix_row(&axis->taxa, k), taxon_scores, taxa);
            axis->removed[k] = 0;
        }
    /* Out along the axes and back again (1, 2, 3, 2, 1), which makes the whole symmetric. */
    for (size_t step = 0; step + 1 < 2 * count; step++)
        remove_trend(trends, step < count ? step : 2 * count - 2 - step);
    abundances_round(trends->abundances, taxon_scores, sums);
    for (const Segmented *axis = trends->axes; axis < trends->axes + count; axis++)
        for (size_t k = 0; k < trends->segments; k++)
            vector_add(sums, -axis->removed[k], matrix_row(&axis->taxa, k), taxa);
}

Round trends_round(const Trends *trends)
{
    return (Round){detrended_round, trends};
}
