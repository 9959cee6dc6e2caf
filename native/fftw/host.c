#include "host.h"

#include <stdlib.h>
#include <string.h>

#include "overlap.h"

bool host_copy(const struct problem *problem, const struct arrays *arrays) {
    int real_bytes = problem->real_bytes;
    struct layout input = layout_of_arrays(problem, arrays, INPUT), output = layout_of_arrays(problem, arrays, OUTPUT);
    if (!sides_may_overlap(problem, arrays)) {
        layout_copy(&input, arrays->re[INPUT], &output, arrays->re[OUTPUT], real_bytes);
        return true;
    }
    if (is_in_place(arrays) && memcmp(input.stride, output.stride, (size_t)input.rank * sizeof *input.stride) == 0) {
        return true;
    }
    struct layout packed = layout_squeezed(&input);
    char *saved = malloc((size_t)(layout_count(&packed) * real_bytes));
    if (!saved) return false;
    layout_copy(&input, arrays->re[INPUT], &packed, saved, real_bytes);
    layout_copy(&packed, saved, &output, arrays->re[OUTPUT], real_bytes);
    free(saved);
    return true;
}

/* `bits` must mean the same in both precisions. */
static void fill(const struct layout *layout, char *origin, uint64_t bits, int real_bytes) {
    struct layout repeated = *layout;
    memset(repeated.stride, 0, sizeof repeated.stride);
    layout_copy(&repeated, (const char *)&bits, layout, origin, real_bytes);
}

void host_fill_output_with_nan(const struct problem *problem, const struct arrays *arrays) {
    struct layout output = layout_of_arrays(problem, arrays, OUTPUT);
    fill(&output, arrays->re[OUTPUT], UINT64_MAX, problem->real_bytes);
}

void host_make_mirrored_bins_real(const struct problem *problem, const struct arrays *arrays) {
    struct layout bins = layout_of_side(problem, OUTPUT, 0);
    bins.n[part_axis(&bins)] = 1;
    for (int axis = problem_batch_rank(problem); axis < problem->rank; axis++) {
        int64_t n = problem->axes[axis].n;
        bins.n[axis] = n % 2 == 0 ? 2 : 1;
        bins.stride[axis] *= n / 2;
    }
    fill(&bins, arrays->im[OUTPUT], 0, problem->real_bytes);
}
