#include "separable.h"

#include <math.h>
#include <stdlib.h>

#include "draw.h"

static double complex *rounded(const struct field *field) {
    double complex *values = zeros(field_points(field) * sizeof *values);
    for (uint64_t i = 0; i < field_points(field); i++) values[i] = (double complex)field->values[i];
    return values;
}

struct separable separable_create(const kfft_mpi_plan_desc *desc) {
    struct separable self = {.desc = *desc};
    for (uint32_t axis = 0; axis < desc->rank; axis++) {
        struct field field = field_of_zeros((uint64_t[]){desc->shape[axis], 1, 1});
        for (uint64_t i = 0; i < desc->shape[axis]; i++) {
            field.values[i] = draw_number();
            if (desc->kind == KFFT_KIND_COMPLEX) field.values[i] += I * draw_number();
        }
        self.factors[axis] = rounded(&field);
        reference_dft(&field, 0, KFFT_FORWARD);
        self.spectra[axis] = rounded(&field);
        free(field.values);
    }
    return self;
}

/* Stores the products in `numbers`, or if `squares` is given, adds up the squares of their errors and of themselves. */
static void visit(const struct separable *self, const kfft_mpi_box *box, double complex *const *factors, void *numbers,
                  double *squares) {
    uint32_t axes = self->desc.rank, fastest = box->order[0] || box->order[1] ? box->order[axes - 1] : axes - 1;
    bool is_f64 = self->desc.precision == KFFT_PRECISION_F64;
    int parts = squares || self->desc.kind == KFFT_KIND_COMPLEX ? 2 : 1;
    for (uint64_t row = 0, next = 0, at[3]; row < box_size(box, axes); row += box->extent[fastest]) {
        double complex common = 1;
        box_indices(box, axes, row, at);
        for (uint32_t axis = 0; axis < axes; axis++) common *= axis == fastest ? 1 : factors[axis][at[axis]];
        for (uint64_t i = 0; i < box->extent[fastest]; i++) {
            double complex product = common * factors[fastest][at[fastest] + i];
            for (int part = 0; part < parts; part++, next++) {
                double exact = part ? cimag(product) : creal(product);
                if (squares) {
                    double error = (is_f64 ? ((double *)numbers)[next] : ((float *)numbers)[next]) - exact;
                    squares[0] += error * error, squares[1] += exact * exact;
                } else if (is_f64) {
                    ((double *)numbers)[next] = exact;
                } else {
                    ((float *)numbers)[next] = (float)exact;
                }
            }
        }
    }
}

void separable_fill(const struct separable *self, void *signal) {
    visit(self, &self->desc.signal_box, self->factors, signal, NULL);
}

double separable_error(const struct separable *self, void *spectrum) {
    double squares[2] = {0, 0};
    visit(self, &self->desc.spectrum_box, self->spectra, spectrum, squares);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, world.comm);
    return sqrt(squares[0] / squares[1]);
}

void separable_release(struct separable *self) {
    for (int axis = 0; axis < 3; axis++) free(self->factors[axis]), free(self->spectra[axis]);
}
