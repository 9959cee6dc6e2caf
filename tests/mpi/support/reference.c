#include "reference.h"

#include <math.h>
#include <stdlib.h>

#include "world.h"

struct field field_of_zeros(const uint64_t shape[3]) {
    return (struct field){{shape[0], shape[1], shape[2]}, zeros(shape[0] * shape[1] * shape[2] * sizeof(number))};
}

uint64_t field_points(const struct field *field) {
    return field->shape[0] * field->shape[1] * field->shape[2];
}

void field_indices(const struct field *field, uint64_t point, uint64_t indices[3]) {
    for (int axis = 2; axis >= 0; point /= field->shape[axis--]) indices[axis] = point % field->shape[axis];
}

number *field_at(const struct field *field, const uint64_t indices[3]) {
    return &field->values[(indices[0] * field->shape[1] + indices[1]) * field->shape[2] + indices[2]];
}

static void replace(struct field *field, struct field other) {
    free(field->values);
    *field = other;
}

void reference_dft(struct field *field, uint32_t axis, int32_t direction) {
    uint64_t n = field->shape[axis], at[3];
    number *roots = zeros(n * sizeof *roots);
    for (uint64_t i = 0; i < n; i++) roots[i] = cexpl(direction * 2 * acosl(-1) * I * i / n);
    struct field result = field_of_zeros(field->shape);
    for (uint64_t point = 0; point < field_points(field); point++) {
        field_indices(field, point, at);
        uint64_t bin = at[axis];
        for (at[axis] = 0; at[axis] < n; at[axis]++)
            result.values[point] += *field_at(field, at) * roots[at[axis] * bin % n];
    }
    free(roots);
    replace(field, result);
}

/* Drops the mirrored bins of an axis, or brings them back. */
static void resize(struct field *field, uint32_t axis, uint64_t length) {
    uint64_t shape[3] = {field->shape[0], field->shape[1], field->shape[2]}, at[3];
    shape[axis] = length;
    struct field result = field_of_zeros(shape);
    for (uint64_t point = 0; point < field_points(&result); point++) {
        field_indices(&result, point, at);
        bool is_mirrored = at[axis] >= field->shape[axis];
        if (is_mirrored) at[axis] = length - at[axis];
        result.values[point] = is_mirrored ? conjl(*field_at(field, at)) : *field_at(field, at);
    }
    replace(field, result);
}

void reference_transform(struct field *field, const kfft_mpi_plan_desc *desc, int32_t direction) {
    uint32_t last = desc->rank - 1;
    bool is_real = desc->kind == KFFT_KIND_REAL, is_forward = direction == KFFT_FORWARD;
    long double points = 1;
    for (uint32_t axis = 0; axis <= last; axis++) {
        if (is_real && !is_forward && axis == last) resize(field, last, desc->shape[last]);
        reference_dft(field, axis, direction);
        points *= desc->shape[axis];
    }
    if (is_real && is_forward) resize(field, last, desc->shape[last] / 2 + 1);
    long double divisor = desc->norm == KFFT_NORM_ORTHO                                       ? sqrtl(points)
                          : desc->norm == (is_forward ? KFFT_NORM_FORWARD : KFFT_NORM_BACKWARD) ? points
                                                                                                : 1;
    for (number *value = field->values; value < field->values + field_points(field); value++)
        *value = (is_real && !is_forward ? creall(*value) : *value) / divisor;
}

uint64_t box_size(const kfft_mpi_box *box, uint32_t axes) {
    return box->extent[0] * box->extent[1] * (axes == 3 ? box->extent[2] : 1);
}

void box_indices(const kfft_mpi_box *box, uint32_t axes, uint64_t element, uint64_t indices[3]) {
    bool has_order = box->order[0] || box->order[1];
    indices[2] = 0;
    for (uint32_t place = axes; place-- > 0;) {
        uint32_t axis = has_order ? box->order[place] : place;
        indices[axis] = box->origin[axis] + element % box->extent[axis];
        element /= box->extent[axis];
    }
}
