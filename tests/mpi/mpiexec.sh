# shellcheck shell=sh
# Starts more ranks than there are cores, on this machine alone, and as root if need be. Only Open MPI needs to be told.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
export OMPI_MCA_btl="${OMPI_MCA_btl:-self,vader}"

# A hang is a failure.
# Usage: on RANKS COMMAND...
on() {
    # shellcheck disable=SC2086 # The launcher may come with flags.
    timeout --kill-after 10 "${MPI_TIMEOUT:-300}" ${MPIEXEC:-mpiexec} -n "$@" </dev/null
}
