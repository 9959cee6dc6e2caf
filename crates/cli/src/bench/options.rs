//! The command line of `kestrelfft bench`.

use clap::{ArgGroup, ValueEnum};
use kestrelfft_verify::Problem;

#[derive(clap::Args, Default)]
#[command(group(ArgGroup::new("named_rows").args(["memory", "jobs"])))]
pub struct Options {
    /// Packed problems such as c2c:f32:1080x1920; without a batch axis, one fills --bytes [default: the suite]
    #[arg(conflicts_with_all = ["group", "sweep"])]
    pub(super) problems: Vec<Problem>,
    /// Time only these groups
    #[arg(long, short, value_delimiter = ',', ignore_case = true)]
    pub(super) group: Vec<Group>,
    /// Time the everyday shapes instead of the suite, one awaited execution at a time
    #[arg(long, conflicts_with_all = ["problems", "group", "sweep", "inverse", "in_place", "memory"])]
    pub(super) everyday: bool,
    /// Time N random shapes, of each group's kind in turn
    #[arg(long, value_name = "N")]
    pub(super) sweep: Option<u64>,
    /// Draws other shapes for --sweep
    #[arg(long, default_value_t = 0, requires = "sweep")]
    pub(super) seed: u64,
    /// Time inverse transforms instead of forward ones
    #[arg(long)]
    pub(super) inverse: bool,
    /// Transform in place, with FFTW's padding for real data
    #[arg(long)]
    pub(super) in_place: bool,
    /// Let the planner time its candidates (KFFT_PLAN_MEASURE)
    #[arg(long)]
    pub(super) measure: bool,
    /// The size of each batch, such as 4M, leaving out cases whose one item is larger
    /// [default: 512M; --jobs: 256M; --sweep: 4M to 2G]
    #[arg(long, value_parser = parse_bytes)]
    pub(super) bytes: Option<usize>,
    /// Time allocation, copies, transfers and latency instead of the suite
    #[arg(long, conflicts_with_all = ["problems", "group", "sweep", "inverse", "in_place", "measure"])]
    pub(super) memory: bool,
    /// Time whole jobs, formulas and maps instead of the suite
    #[arg(long, conflicts_with_all = ["problems", "everyday", "sweep", "inverse", "in_place"])]
    pub(super) jobs: bool,
    /// Time only the rows of --memory or --jobs that have this text in their name
    #[arg(long, value_name = "TEXT", requires = "named_rows")]
    pub(super) rows: Option<String>,
    /// Under Vulkan, leave out cuFFT and CUDA, whose context also holds the GPU's clocks up
    #[arg(long)]
    pub(super) no_cuda: bool,
    /// Print tab-separated values
    #[arg(long)]
    pub(super) tsv: bool,
}

impl Options {
    pub(super) fn wants_group(&self, group: Group) -> bool {
        self.group.is_empty() || self.group.contains(&group)
    }

    pub(super) fn wants_row(&self, name: &str) -> bool {
        self.rows.as_ref().is_none_or(|words| name.to_lowercase().contains(&words.to_lowercase()))
    }
}

pub fn parse_bytes(text: &str) -> Result<usize, String> {
    let text = &text.trim().to_uppercase();
    let suffixed =
        [("K", 10), ("M", 20), ("G", 30)].iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, *shift)));
    let (digits, shift) = suffixed.unwrap_or((text, 0));
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a positive number of bytes, perhaps followed by K, M or G".into())
}

// Doc comments here would become part of `--help`.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Group {
    Pow2,
    Smooth,
    Prime,
    Large,
    #[value(name = "2d")]
    Planes,
    #[value(name = "3d")]
    Volumes,
    Real,
    Double,
    Dct,
    Conv,
    Single,
    Strided,
    Half,
    Jobs,
    Formulas,
    Maps,
    #[value(skip)]
    Given,
    /// The everyday shapes of one field.
    #[value(skip)]
    Everyday(&'static str),
}

impl Group {
    pub const OF_JOBS: [Self; 3] = [Self::Jobs, Self::Formulas, Self::Maps];

    /// A sweep has these too.
    pub const OF_SWEEP: [Self; 2] = [Self::Strided, Self::Half];

    pub fn of_suite() -> impl Iterator<Item = Self> {
        Self::value_variants()
            .iter()
            .copied()
            .filter(|group| !Self::OF_JOBS.contains(group) && !Self::OF_SWEEP.contains(group))
    }

    pub fn name(self) -> String {
        match self {
            Self::Everyday(field) => field.into(),
            _ => self.to_possible_value().map_or("given".into(), |value| value.get_name().into()),
        }
    }
}
