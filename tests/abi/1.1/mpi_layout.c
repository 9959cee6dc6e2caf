/* Pins the layouts of kestrelfft_mpi.h, with the macros that pin the core's. */
#include "../layout.c"
#include "kestrelfft_mpi.h"

FIELD(kfft_mpi_box, origin, 0, 64);
FIELD(kfft_mpi_box, extent, 64, 128);
FIELD(kfft_mpi_box, order, 128, 160);
SIZE(kfft_mpi_box, 160);

FIELD(kfft_mpi_plan_desc, struct_size, 0, 4);
FIELD(kfft_mpi_plan_desc, kind, 4, 8);
FIELD(kfft_mpi_plan_desc, precision, 8, 12);
FIELD(kfft_mpi_plan_desc, norm, 12, 16);
FIELD(kfft_mpi_plan_desc, rank, 16, 20);
FIELD(kfft_mpi_plan_desc, flags, 20, 24);
FIELD(kfft_mpi_plan_desc, shape, 24, 88);
FIELD(kfft_mpi_plan_desc, signal_box, 88, 248);
FIELD(kfft_mpi_plan_desc, spectrum_box, 248, 408);
FIELD(kfft_mpi_plan_desc, output_box, 408, 568);
FIELD(kfft_mpi_plan_desc, operation, 568, 572);
FIELD(kfft_mpi_plan_desc, prepare, 572, 576);
FIELD(kfft_mpi_plan_desc, load, 576, 584);
FIELD(kfft_mpi_plan_desc, middle, 584, 592);
FIELD(kfft_mpi_plan_desc, store, 592, 600);
FIELD(kfft_mpi_plan_desc, scalars, 600, 608);
FIELD(kfft_mpi_plan_desc, arrays, 608, 616);
FIELD(kfft_mpi_plan_desc, array_count, 616, 620);
FIELD(kfft_mpi_plan_desc, reserved, 620, 624);
FIELD(kfft_mpi_plan_desc, chunk_bytes, 624, 632);
SIZE(kfft_mpi_plan_desc, 632);

FIELD(kfft_mpi_plan_info, struct_size, 0, 4);
FIELD(kfft_mpi_plan_info, exchanges, 4, 8);
FIELD(kfft_mpi_plan_info, input_bytes, 8, 16);
FIELD(kfft_mpi_plan_info, output_bytes, 16, 24);
FIELD(kfft_mpi_plan_info, filter_bytes, 24, 32);
FIELD(kfft_mpi_plan_info, input_format, 32, 36);
FIELD(kfft_mpi_plan_info, output_format, 36, 40);
FIELD(kfft_mpi_plan_info, device_bytes, 40, 48);
FIELD(kfft_mpi_plan_info, pinned_bytes, 48, 56);
FIELD(kfft_mpi_plan_info, chunks, 56, 64);
FIELD(kfft_mpi_plan_info, sent_bytes, 64, 72);
FIELD(kfft_mpi_plan_info, received_bytes, 72, 80);
FIELD(kfft_mpi_plan_info, direct_bytes, 80, 88);
SIZE(kfft_mpi_plan_info, 88);
