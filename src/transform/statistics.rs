//! What a driver says of a kernel that it has compiled. No standard names the figures, so they go by their words.

#[derive(Clone, Debug, Default)]
pub struct Statistics(pub Vec<(String, u64)>);

impl Statistics {
    /// In the driver's own unit: Intel's counts those of a subgroup, and Adreno's counts them in fours.
    #[cfg(any(test, feature = "survey"))]
    pub fn registers(&self) -> Option<u64> {
        let names =
            ["vgprs", "numusedvgprs", "max live registers", "registers used", "register count", "number of gprs"];
        self.largest(|name| names.contains(&name))
    }

    /// 0 if no register goes to memory. Otherwise in the driver's own unit: bytes, or accesses on Adreno.
    pub fn spills(&self) -> Option<u64> {
        // AMD's scalar registers spill into vector ones, and not to memory.
        let is_spill = |name: &str| name.contains("scratch") || name.contains("spill") && !name.contains("sgpr");
        self.largest(|name| is_spill(name) || ["stp count", "local memory size", "slm size"].contains(&name))
    }

    fn largest(&self, is_wanted: impl Fn(&str) -> bool) -> Option<u64> {
        // NVIDIA's driver 580 leaves other bits in the upper half of a size.
        self.0.iter().filter(|(name, _)| is_wanted(&name.to_lowercase())).map(|(_, value)| value % (1 << 32)).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_driver_is_understood() {
        let read = |listed: &[(&str, u64)]| {
            let statistics = Statistics(listed.iter().map(|&(name, value)| (name.into(), value)).collect());
            (statistics.registers(), statistics.spills())
        };
        let radv = [("SGPRs", 48), ("VGPRs", 64), ("Spilled SGPRs", 5), ("Spilled VGPRs", 0), ("Scratch size", 0)];
        assert_eq!(read(&radv), (Some(64), Some(0)));
        let anv = [("Spill Count", 7), ("Scratch Memory Size", 2048), ("Max live registers", 140)];
        assert_eq!(read(&anv), (Some(140), Some(2048)));
        assert_eq!(read(&[("Registers used", 12), ("Half-registers used", 20), ("STP Count", 3)]), (Some(12), Some(3)));
        assert_eq!(read(&[("Register Count", 78), ("Local Memory Size", 1 << 36)]), (Some(78), Some(0)));
        assert_eq!(read(&[("Code size", 4096)]), (None, None));
    }
}
