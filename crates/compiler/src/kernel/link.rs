//! Several passes in one dispatch, so that the data between them takes no trip through memory.
//!
//! Passes can be *linked* if there are slots that none of them transforms, such as the batch. They are then its *legs*,
//! and one tile's worth of those slots is a *parcel*: an image, a plane of a volume, or a few columns. A tile of one
//! leg needs only the same parcel's tiles of the leg before it.
//!
//! | Link | A workgroup runs | The parcel waits in | Its code is in |
//! |---|---|---|---|
//! | relay | one tile of one leg | the last cache before memory | `codegen/relay.rs` |
//! | cluster | one tile of each leg | the shared memory of the parcel's workgroups | `codegen/cluster.rs` |

use std::fmt;

use super::spec::KernelSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// About `lag` workgroups start between a parcel's last tile of one leg and its first of the next.
    Relay { lag: u64 },
    /// Of so many workgroups. No leg has more tiles in a parcel.
    Cluster { size: u64 },
}

impl fmt::Display for Link {
    /// Tuning blobs hold this, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Relay { lag } => write!(out, "relay lag={lag}"),
            Self::Cluster { size } => write!(out, "cluster size={size}"),
        }
    }
}

/// A module as plain data. Equal specs compile to equal modules, so a spec is the key of the kernel cache.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleSpec {
    /// Several have the same threads, `split` and lanes along the parcels.
    pub legs: Vec<KernelSpec>,
    /// How many slots at the end of each leg's grid number the parcels.
    pub parcel_slots: usize,
    pub link: Option<Link>,
    /// Without fences, a relay's coherent loads could overtake its load of a counter. Or, in place, a store could
    /// overtake another thread's load.
    pub needs_fences: bool,
    /// Whether an access to shared memory can add a constant itself. That changes only the count of registers.
    pub has_shared_offsets: bool,
    /// What a thread can count on. With fewer, formulas take fewer points side by side.
    pub registers: u32,
    /// None leaves their size to the driver.
    pub subgroups: Option<Subgroups>,
    /// Whether the driver is to keep its statistics of the module.
    pub has_statistics: bool,
    /// It does this for a relay, in place of running it.
    pub chore: Option<Chore>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subgroups {
    pub size: u32,
    /// With more live registers than this, a module asks for half that size.
    pub halve_above: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chore {
    /// Before: sets the counters to zero.
    Clear,
    /// Afterwards: runs the tiles of this leg that were postponed.
    CatchUp(usize),
}

impl ModuleSpec {
    /// The slots of a leg's grid: those within a parcel, and those along which the parcels lie.
    pub fn grid(&self, leg: usize) -> (&[usize], &[usize]) {
        let grid = &self.legs[leg].grid;
        grid.split_at(grid.len() - self.parcel_slots)
    }

    pub fn tiles_per_parcel(&self, leg: usize) -> u64 {
        self.grid(leg).0.iter().map(|&slot| self.legs[leg].tiles(slot, 0)).product()
    }

    /// For an open slot of length `count`.
    pub fn parcels(&self, count: u64) -> u64 {
        self.grid(0).1.iter().fold(1, |parcels: u64, &slot| parcels.saturating_mul(self.legs[0].tiles(slot, count)))
    }

    /// A relay's workgroups come in *rounds*, each with a parcel's worth of tiles for every leg.
    pub fn round(&self) -> u64 {
        (0..self.legs.len()).map(|leg| self.tiles_per_parcel(leg)).sum()
    }

    /// How many of a leg's places in the first rounds stay empty. The first leg's shorten a lag of under a round.
    pub fn delay(&self, leg: usize, lag: u64) -> u64 {
        let (rounds, tiles) = (lag.div_ceil(self.round()).max(1), self.tiles_per_parcel(leg));
        if leg > 0 { leg as u64 * rounds * tiles } else { (tiles + (rounds - 1) * self.round()).saturating_sub(lag) }
    }

    /// Workgroups for an open slot of length `count`. Any number can do a chore.
    pub fn groups(&self, count: u64) -> u64 {
        let last = self.legs.len() - 1;
        match self.link {
            None => self.legs[0].groups(count),
            Some(Link::Cluster { size }) => self.parcels(count).saturating_mul(size),
            Some(Link::Relay { lag }) => {
                let rounds = self.parcels(count).saturating_add(self.delay(last, lag) / self.tiles_per_parcel(last));
                rounds.saturating_mul(self.round())
            }
        }
    }

    /// The bytes of a relay's counters, and of its lists of postponed tiles. Together they are its *ledger*. The
    /// counters have a row for the lengths of those lists and one for each parcel, and a row has a word for each cut.
    pub fn ledger_bytes(&self, count: u64) -> Option<[u64; 2]> {
        let (row, parcels) = (4 * (self.legs.len() as u64 - 1), self.parcels(count));
        let most_tiles = (1..self.legs.len()).map(|leg| self.tiles_per_parcel(leg)).max()?;
        matches!(self.link, Some(Link::Relay { .. })).then(|| [row * (1 + parcels), row * parcels * most_tiles])
    }

    pub fn cluster_size(&self) -> u32 {
        if let Some(Link::Cluster { size }) = self.link { size as u32 } else { 1 }
    }
}
