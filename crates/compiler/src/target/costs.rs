//! The numbers of the cost model that are fitted to timings. `planner/cost.rs` has the formulas that they stand in.

macro_rules! costs {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// An *instruction* is one of a thread's, and a *cycle* is one of a processor's.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Costs {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Costs {
            /// Every field with its name, for fitting.
            pub fn fields_mut(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$((stringify!($name), &mut self.$name),)*]
            }
        }
    };
}

costs! {
    /// What any dispatch takes, in microseconds.
    launch_us,
    /// The part of its time that a kernel is charged for each instruction of its code. Among kernels that all run at
    /// the speed of memory, the short ones compile sooner and disappoint less often.
    code_length_share,

    // Memory. Each of these is the part by which a load's or a store's bytes grow.
    /// For each contiguous run that 64 bytes are cut into.
    load_per_run,
    store_per_run,
    /// For about the square of that number, which matters for runs of a few bytes.
    load_per_short_run,
    store_per_short_run,
    /// For each run that does not start with a sector.
    load_per_misaligned_run,
    store_per_misaligned_run,
    store_per_misaligned_run_in_place,
    /// For each sector that a warp touches beyond those that it fills. This costs a store far more than a load.
    load_per_unused_sector,
    store_per_unused_sector,
    /// For each run, if runs lie so far apart that each is on another page.
    per_distant_run,
    /// What a byte counts for that comes from a table too large for the nearest cache.
    far_table_byte,
    /// The part by which bytes move faster that are found in the last cache,
    cache_speedup,
    /// and the multiple of what that cache keeps at which half of a kernel's bytes are.
    cache_reach,

    // A processor's throughput.
    /// A scheduler's cycles for one instruction of one warp.
    cycles_per_instruction,
    /// Cycles for each turn of the unit that serves shared memory and the nearest cache. A warp takes a turn for each
    /// word that its threads pass through shared memory.
    cycles_per_turn,
    /// The least that a workgroup keeps a processor busy, in cycles.
    least_group_cycles,
    /// Turns for one word of a table's entry.
    turns_per_table_word,
    /// Turns for each cache line that a warp's load touches, or its store.
    turns_per_loaded_line,
    turns_per_stored_line,
    /// Instructions for each that the profile counts for indices, and for each point of a deal with idle threads.
    bookkeeping_instructions,
    ragged_instructions_per_point,
    /// The instructions with which any kernel begins.
    preamble_instructions,
    /// Straight-line code of this many instructions misses the instruction cache so often that it takes twice as long.
    instructions_to_double,
    /// What each access to shared memory adds to the code's length, if the exchange is in slices.
    sliced_access_instructions,

    // Registers for each thread. A *data word* is one of the words of the points that the thread holds.
    /// What the driver usually gives: this many, and the next two.
    usual_registers,
    usual_registers_per_data_word,
    usual_registers_per_table_word,
    /// What it needs in order not to spill, beyond the data words: this many, and some for the largest butterfly.
    least_registers,
    least_registers_per_radix_word,
    /// Further registers for each data word in an exchange in slices, where a thread holds new points beside old ones.
    sliced_registers_per_data_word,
    /// The driver's choice is hard to foresee, so the estimate averages over the guess and these two multiples of it.
    fewer_registers,
    more_registers,
    /// Accesses to memory for each register that is spilled.
    accesses_per_spill,
    /// A spilled register is saved and restored once more for each this many barriers.
    barriers_per_respill,

    // The cycles from a workgroup's start to its end.
    /// Those of an empty one: mostly the wait for its first load.
    latency_cycles,
    /// How much of its tile it loads or stores in one cycle.
    latency_bytes_per_cycle,
    /// For each instruction, and further for each warp that shares its scheduler.
    latency_per_instruction,
    latency_per_instruction_and_warp,
    latency_per_turn,
    /// For each barrier, and further in a dispatch so small that every workgroup finds the caches cold.
    latency_per_barrier,
    latency_per_cold_barrier,
    /// For each instruction of the code, in such a dispatch.
    latency_per_cold_instruction,
    /// The part by which all of that grows if the warps do not divide evenly among the schedulers,
    uneven_warps_share,
    /// if an exchange has more than two slices,
    many_slices_share,
    /// for each of the first six deals that leave some threads idle,
    ragged_deal_share,
    /// and for each word of a real part that a thread holds.
    held_word_share,
    /// The part of that latency for which the device is not full, as a dispatch of many waves begins and ends.
    ramp_share,

    // Kernels with a long formula or a sum, which have surveys of their own.
    /// In place of the four costs that have these names without the prefix.
    formula_cycles_per_instruction,
    formula_cycles_per_turn,
    formula_preamble_instructions,
    formula_latency_cycles,
    /// Further issue slots for each of a formula's instructions in f64.
    formula_double_slots,
    /// Further registers for each word of a real number, if a formula has branches.
    formula_branch_registers,
    /// Cycles of a workgroup's latency for each barrier, and each other warp that it waits for.
    formula_barrier_latency,
    /// Likewise for each instruction in a formula, since most of one point's wait for each other.
    formula_length_latency,
    /// Likewise for each point of a thread, if the middle of a convolution waits for an array.
    formula_middle_latency,

    // Linked passes, which have surveys of their own too.
    /// What clearing a relay's counters adds, and catching up with one of its legs, in microseconds.
    link_chore_us,
    /// So many instructions in all legs together double a link's time. A processor runs all at once, from one cache.
    link_longest_code,
    /// What a byte counts for that moves between a processor and the last cache, as a part of one from memory.
    link_cached_byte,
    /// What a poor pattern of access adds to such a byte, as a part of what it adds to one from memory.
    link_cached_excess,
    /// What it counts for further, for each run beyond the first in a cache line.
    link_cached_short_run,
    /// Where parcels lie side by side, the tiles that share a line of memory run far apart in time. The bytes then grow
    /// by this part for the square of the runs in a line, and by this for each of those that is misaligned.
    link_across_short_run,
    link_across_misaligned_run,
    /// What a byte of scratch counts for that the cache writes back although nothing reads it again.
    link_stale_byte,
    /// The part of the cache that a relay's parcels take if half of their bytes have left it when they are read.
    link_cache_share,
    /// Cycles of a workgroup's latency for each cut of a relay that it lies beside.
    link_relay_cycles,
    /// The part by which a relay's latency grows if its lag is no longer than its workgroups take to start.
    link_waiting_share,
    /// Cycles of a workgroup's latency for each cut in a cluster, and further for each of the cluster's workgroups and
    /// warps.
    link_cluster_cycles,
    link_member_cycles,
    link_member_warp_cycles,
    /// Turns that a warp takes for the barriers of a cut.
    link_barrier_turns,
    /// Turns for each sector that a warp sends to inboxes, and further for each beyond those that it fills.
    link_turns_per_sector,
    link_turns_per_unused_sector,
    /// Turns for each time that a warp sends, if its lanes are no power of two.
    link_odd_turns,
    /// Instructions for each point that is sent: if the receiver's lanes are no power of two, and if tiles stick out.
    link_dividing_instructions,
    link_ragged_instructions,
    /// The part of the processors that clusters can use, since some neighbourhoods are smaller than others.
    link_usable_share,
    /// The part by which a thread's registers grow for each cut of a relay, and for the square of a cluster's cuts.
    link_relay_registers,
    link_cluster_registers,
    /// The part by which the bytes of a cluster's load and store grow.
    link_cluster_byte,
}
