"""The part of kestrelfft.h and kestrelfft_cuda.h that the package uses. Names are the headers', without the prefix."""

from collections.abc import Sequence
from ctypes import POINTER, Structure, c_char, c_char_p, c_int32, c_int64, c_uint8, c_uint32, c_uint64, c_void_p, sizeof
from typing import Any, ClassVar

MAX_RANK = 8
UNLIMITED = FOREVER = 2**64 - 1

SELECT_INDEX, SELECT_UUID = 1, 2
DEVICE_NO_F64 = 8
DEVICE_TYPE_DISCRETE, DEVICE_TYPE_INTEGRATED, DEVICE_TYPE_VIRTUAL, DEVICE_TYPE_CPU = 1, 2, 3, 4
FEATURE_USABLE, FEATURE_F64, FEATURE_F16, FEATURE_MARKS = 1, 2, 4, 8

MEMORY_DEVICE, MEMORY_HOST = 0, 1
POOL_RETAIN_NOTHING = 1
BUFFER_UNINITIALIZED, BUFFER_DEDICATED = 1, 2
QUEUE_NONBLOCKING = 1

FORWARD, INVERSE, CONVOLVE = -1, 1, 2
EXEC_OVERWRITE_INPUT = 1
KIND_COMPLEX, KIND_REAL, KIND_R2R, KIND_MAP = 0, 1, 2, 3
FORMAT_BOOL, FORMAT_I8, FORMAT_U8, FORMAT_I16, FORMAT_U16, FORMAT_I32, FORMAT_U32, FORMAT_I64 = range(1, 9)
FORMAT_F16, FORMAT_BF16, FORMAT_F32, FORMAT_F64, FORMAT_COMPLEX = 9, 10, 11, 12, 256
EDGE_ZERO, EDGE_REFLECT, EDGE_NEAREST, EDGE_WRAP = range(4)
PRECISION_F32, PRECISION_F64, PRECISION_F16 = 0, 1, 2
NORM_BACKWARD, NORM_ORTHO, NORM_FORWARD, NORM_NONE = 0, 1, 2, 3
DCT_1, DCT_2, DCT_3, DCT_4, DST_1, DST_2, DST_3, DST_4 = range(1, 9)
PLAN_POWER, PLAN_CORRELATE, PLAN_COMPLEX_WINDOW, PLAN_MEASURE, PLAN_GENERAL = 1, 2, 4, 8, 16
PREPARE_FORWARD, PREPARE_INVERSE, PREPARE_CONVOLVE = 1, 2, 4
PREPARE_IN_PLACE, PREPARE_WINDOW, PREPARE_NOTHING = 8, 16, 32
SHIFT_NONE, SHIFT_FFTSHIFT, SHIFT_IFFTSHIFT = 0, 1, 2


def _each(ctype: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, ctype) for name in names.split()]


_Lengths, _Strides, _Choices = c_uint64 * MAX_RANK, c_int64 * MAX_RANK, c_int32 * MAX_RANK


class Sized(Structure):
    """A struct that begins with its own size, which is how newer libraries know which fields it has."""

    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("struct_size", c_uint32),)

    def __init__(self, **fields: object) -> None:
        super().__init__(struct_size=sizeof(self), **fields)


class DeviceInfo(Sized):
    _fields_ = (
        ("index", c_uint32),
        ("device_type", c_int32),
        ("features", c_uint32),
        ("uuid", c_uint8 * 16),
        ("memory_bytes", c_uint64),
        *_each(c_uint32, "vendor_id max_shared_bytes max_threads subgroup_size processors hardware_queues"),
        *_each(c_char * 256, "name driver rejection"),
        *_each(c_uint64, "host_import_alignment max_buffer_bytes"),
    )


class DeviceDesc(Sized):
    _fields_ = (
        ("flags", c_uint32),
        ("select", c_int32),
        ("index", c_uint32),
        ("uuid", c_uint8 * 16),
        *_each(c_uint32, "max_shared_bytes max_threads max_groups cache_entries"),
        *_each(c_void_p, "log log_user"),
        ("log_level", c_int32),
        ("reserved", c_uint32),
        *_each(c_void_p, "interrupt interrupt_user"),
    )


class PoolDesc(Sized):
    _fields_ = (("memory", c_int32), *_each(c_uint64, "max_bytes retain_bytes"), *_each(c_uint32, "flags reserved"))


class PoolStats(Sized):
    _fields_ = (
        ("slabs", c_uint32),
        *_each(c_uint64, "used_bytes pending_bytes reserved_bytes"),
        *_each(c_uint64, "peak_used_bytes peak_pending_bytes peak_reserved_bytes"),
        *_each(c_uint64, "largest_free_bytes fresh_count reused_count"),
    )


class QueueDesc(Sized):
    _fields_ = (("flags", c_uint32), *_each(c_uint64, "max_commands max_bytes"))


class ExecDesc(Sized):
    _fields_ = (
        ("flags", c_uint32),
        *_each(c_void_p, "filter window scratch_pool"),
        *_each(c_uint64, "input_offset output_offset filter_offset window_offset batch"),
        *_each(c_void_p, "scratch arrays array_offsets scalars origin"),
        *_each(c_uint32, "array_count scalar_count"),
    )


class CudaExecDesc(Sized):
    _fields_ = (
        ("flags", c_uint32),
        *_each(c_void_p, "filter window scratch"),
        *_each(c_uint64, "scratch_bytes batch input_bytes output_bytes filter_bytes window_bytes"),
        *_each(c_void_p, "arrays array_bytes scalars origin"),
        *_each(c_uint32, "array_count scalar_count"),
    )


class HostExecDesc(Sized):
    _fields_ = (
        ("flags", c_uint32),
        ("max_device_bytes", c_uint64),
        *_each(c_void_p, "pool progress progress_user filter window"),
        *_each(c_uint64, "input_bytes output_bytes filter_bytes window_bytes"),
        *_each(c_void_p, "arrays array_bytes scalars origin"),
        *_each(c_uint32, "array_count scalar_count"),
    )


class HostInfo(Sized):
    _fields_ = (("crossings", c_uint32), *_each(c_uint64, "device_bytes least_device_bytes host_bytes"))


class Frames(Structure):
    _fields_ = (
        *_each(c_uint32, "axis frame_axis"),
        *_each(c_uint64, "length hop"),
        ("start", c_int64),
        ("edge", c_int32),
        ("reserved", c_uint32),
    )


class ArrayDesc(Structure):
    _fields_ = (
        ("name", c_char_p),
        *_each(c_uint32, "format broadcast frames_count reserved"),
        ("imag_offset", c_int64),
        ("strides", _Strides),
        ("frames", POINTER(Frames)),
    )


class PlanDesc(Sized):
    _fields_ = (
        *_each(c_int32, "kind precision norm"),
        *_each(c_uint32, "rank axes"),
        ("shape", _Lengths),
        *_each(_Strides, "signal_strides spectrum_strides"),
        ("r2r", _Choices),
        *_each(c_uint32, "flags prepare"),
        *_each(_Lengths, "signal_extent signal_origin"),
        ("signal_shift", _Choices),
        *_each(_Lengths, "spectrum_extent spectrum_origin"),
        ("spectrum_shift", _Choices),
        *_each(_Lengths, "output_extent output_origin"),
        *_each(_Strides, "output_strides filter_strides window_strides"),
        *_each(c_uint32, "signal_format spectrum_format output_format filter_format window_format"),
        ("operation", c_int32),
        *_each(c_int64, "signal_imag_offset spectrum_imag_offset output_imag_offset"),
        *_each(c_int64, "filter_imag_offset window_imag_offset"),
        *_each(c_char_p, "load middle store scalars"),
        ("arrays", POINTER(ArrayDesc)),
        *_each(POINTER(Frames), "input_frames output_frames"),
        *_each(c_uint32, "array_count input_frames_count output_frames_count global_halved_axes"),
    )


class PlanInfo(Sized):
    _fields_ = (
        ("passes", c_uint32),
        *_each(c_uint64, "input_bytes output_bytes filter_bytes window_bytes scratch_bytes in_place_scratch_bytes"),
        *_each(c_uint32, "input_format output_format filter_format window_format array_count scalar_count"),
        ("estimated_nanoseconds", c_uint64),
    )


_handle = _address = c_void_p
_out_pointer, _out_u64 = POINTER(c_void_p), POINTER(c_uint64)

# The parameters of the functions that return a status.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "process_status": (),
    "device_list": (POINTER(DeviceInfo), c_uint32, POINTER(c_uint32)),
    "device_create": (POINTER(DeviceDesc), _out_pointer),
    "device_get_info": (_handle, POINTER(DeviceInfo)),
    "device_trim": (_handle,),
    "device_export_tuning": (_handle, _address, c_uint64, _out_u64),
    "device_import_tuning": (_handle, _address, c_uint64),
    "pool_create": (_handle, POINTER(PoolDesc), _out_pointer),
    "pool_get_stats": (_handle, POINTER(PoolStats)),
    "pool_set_retention": (_handle, c_uint64),
    "pool_reserve": (_handle, c_uint64),
    "pool_trim": (_handle, c_uint64),
    "buffer_create": (_handle, c_uint64, c_uint32, _out_pointer),
    "buffer_view": (_handle, c_uint64, c_uint64, _out_pointer),
    "buffer_commit": (_handle,),
    "buffer_map": (_handle, _out_pointer),
    "plan_create": (_handle, POINTER(PlanDesc), _out_pointer),
    "plan_get_info": (_handle, c_int32, POINTER(PlanInfo)),
    "plan_describe": (_handle, c_int32, _address, c_uint64, _out_u64),
    "queue_create": (_handle, POINTER(QueueDesc), _out_pointer),
    "queue_write": (_handle, _handle, c_uint64, _address, c_uint64),
    "queue_read": (_handle, _handle, c_uint64, _address, c_uint64),
    "queue_copy": (_handle, _handle, c_uint64, _handle, c_uint64, c_uint64),
    "queue_fill": (_handle, _handle, c_uint64, c_uint64, _address, c_uint32),
    "queue_execute": (_handle, _handle, c_int32, POINTER(ExecDesc), _handle, _handle),
    "queue_submit": (_handle, _out_u64),
    "queue_wait": (_handle, c_uint64, c_uint64),
    "queue_finish": (_handle, c_uint64),
    "queue_mark": (_handle, _out_u64),
    "queue_elapsed": (_handle, c_uint64, c_uint64, _out_u64),
    "host_execute": (_handle, c_int32, POINTER(HostExecDesc), _address, _address),
    "host_prepare": (_handle, c_int32, POINTER(HostExecDesc), _address, _address, POINTER(HostInfo)),
    "cuda_device_create": (POINTER(DeviceDesc), _address, _out_pointer),
    "cuda_execute": (_handle, c_int32, POINTER(CudaExecDesc), _address, _address, _address),
    **{f"{noun}_release": (_handle,) for noun in ("device", "pool", "buffer", "plan", "queue")},
}
