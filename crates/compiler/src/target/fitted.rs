//! The fitted part of a table as text, which tuning blobs hold: a line with a name and a number for each field.

use super::{Costs, Target};
use crate::error::{Result, ensure};

const MEMORY_SPEED: &str = "bytes_per_us";

/// Far beyond any GPU, and near enough that no estimate overflows.
const LARGEST: f64 = 1e9;

/// The model divides by these.
const DIVISORS: [&str; 10] = [
    MEMORY_SPEED,
    "cache_reach",
    "instructions_to_double",
    "barriers_per_respill",
    "latency_bytes_per_cycle",
    "fewer_registers",
    "more_registers",
    "link_longest_code",
    "link_cache_share",
    "link_usable_share",
];

impl Target {
    pub fn fitted(&self) -> String {
        let (mut speed, mut costs) = (self.bytes_per_us, self.family.costs);
        fields(&mut speed, &mut costs).into_iter().map(|(name, value)| format!("{name} {value}\n")).collect()
    }

    /// A field that the text lacks keeps its value. One that only another release knows is passed over.
    pub fn refitted(&self, text: &str) -> Result<Self> {
        let mut target = self.clone();
        let mut fields = fields(&mut target.bytes_per_us, &mut target.family.costs);
        for line in text.lines() {
            let (name, number) = line.split_once(' ').unwrap_or((line, ""));
            let Some((_, field)) = fields.iter_mut().find(|(known, _)| *known == name) else { continue };
            let least = if DIVISORS.contains(&name) { 1.0 / LARGEST } else { 0.0 };
            **field = number.parse().unwrap_or(f64::NAN);
            ensure!((least..=LARGEST).contains(field), Invalid, "{name} is {number:?}, which no GPU has");
        }
        Ok(target)
    }
}

fn fields<'a>(speed: &'a mut f64, costs: &'a mut Costs) -> Vec<(&'static str, &'a mut f64)> {
    [(MEMORY_SPEED, speed)].into_iter().chain(costs.fields_mut()).collect()
}

#[cfg(test)]
mod tests {
    use crate::target::{Limits, Target};

    #[test]
    fn a_table_is_read_back_and_a_senseless_one_is_refused() {
        let target = Target::new(&Limits::default());
        let changed = target.refitted("launch_us 7.5\nof_a_later_release 1\nbytes_per_us 2e5").unwrap();
        let expected = crate::target::Costs { launch_us: 7.5, ..target.family.costs };
        assert_eq!((changed.bytes_per_us, changed.family.costs), (2e5, expected));
        let again = target.refitted(&changed.fitted()).unwrap();
        assert_eq!((again.bytes_per_us, again.family.costs), (2e5, expected));
        for bad in ["launch_us -1", "launch_us NaN", "launch_us 1e300", "launch_us", "bytes_per_us 0"] {
            assert!(target.refitted(bad).unwrap_err().to_string().starts_with(bad.split(' ').next().unwrap()));
        }
    }
}
